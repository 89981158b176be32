"""Every option of every subcommand."""

import argparse
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NoReturn

from gpuboruta import __version__
from gpuboruta.cli.methods import METHODS, foreign_options
from gpuboruta.engines.registry import ENGINES

_DELIMITER_NAMES = {"comma": ",", "semicolon": ";", "tab": "\t", "\\t": "\t", "space": " ", "pipe": "|"}


class UsageError(ValueError):
    """The options themselves are wrong."""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message}. See: {self.prog} --help")


def parse(argv: Sequence[str]) -> argparse.Namespace:
    parser = _parser()
    options = parser.parse_args(argv)
    if options.command is None:
        parser.print_help()
        sys.exit(0)
    options.argv = list(argv)
    if options.command == "select" and (foreign := foreign_options(options)):
        flag = "-k" if foreign[0] == "k" else "--" + foreign[0].replace("_", "-")
        raise UsageError(f"{flag} does not apply to --method {options.method}.")
    if (
        options.command == "select"
        and options.task != "auto"
        and (options.task == "survival") != bool(options.event)
    ):
        raise UsageError("--event and --task survival go together.")
    return options


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="gpuboruta", description="Find the columns of a table that matter.")
    parser.add_argument("--version", action="version", version=f"gpuboruta {__version__}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")

    def command(name: str, purpose: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=purpose, description=purpose[0].upper() + purpose[1:] + ".")

    demo = command("demo", "run Boruta on a made-up table of house sales")
    demo.add_argument("--report", type=Path, metavar="FILE", help="write the HTML report")
    demo.add_argument(
        "--save", type=Path, metavar="FILE", help="write the table, to try the other commands on"
    )
    demo.add_argument("--engine", choices=("auto", "cuda", "cpu"), default="auto")
    command("info", "show the hardware and the libraries that were found")
    check = command("check", "try every installed engine and method on tables with a known answer")
    check.add_argument("--json", action="store_true", help="print the result as JSON")
    _add_select(command("select", "find the columns of a file that explain a target"))
    _add_impute(command("impute", "write copies of a file with its gaps filled"))
    serve = command("serve", "start a local page that does what select does")
    serve.add_argument("--host", default="127.0.0.1", help="the default admits this computer only")
    serve.add_argument(
        "--port", type=_whole(0, 65535), default=8765, help="0 takes any free port (default: 8765)"
    )
    serve.add_argument("--max-upload", type=_whole(1), default=1000, metavar="MB", help="default: 1000")
    serve.add_argument("--no-browser", action="store_true", help="do not open the page")
    return parser


def _add_select(select: argparse.ArgumentParser) -> None:
    add: Callable[..., Any] = select.add_argument
    add("--target", required=True, metavar="COLUMN", help="the column to explain")
    add("--output", type=Path, metavar="FILE", help="write the target and the selected columns")
    add("--report", type=Path, metavar="FILE", help="write a self-contained HTML report")
    add("--json", action="store_true", help="print the result as JSON")
    add("--exclude", **_COLUMNS, help="leave these out of the fit and of the output")
    add("--keep", **_COLUMNS, help="leave these out of the fit, and pass them through to the output")
    add("--method", choices=METHODS, default="boruta", help="default: boruta")
    add("-k", type=_whole(1), metavar="N", help="how many columns mrmr picks (default: 10); a search's most")
    add("--task", choices=("auto", "classification", "regression", "survival"), default="auto")
    add("--engine", choices=ENGINES, default="auto")
    add(
        "--stability",
        type=_whole(2),
        metavar="N",
        help="repeat on N subsamples, to see how firm the result is",
    )
    _add_shared(select)

    add("--threads", type=_whole(1), metavar="N", help="CPU threads (default: all cores)")

    add = select.add_argument_group("the study's design").add_argument
    add("--groups", metavar="COLUMN", help="rows that share a value belong together, such as one patient's")
    add("--time", metavar="COLUMN", help="rows follow each other in this column's order")
    add("--weights", metavar="COLUMN", help="each row's weight")
    add("--adjust-for", **_COLUMNS, help="ask what matters beyond these, such as batch or age")
    add("--event", metavar="COLUMN", help="the target is a time, which ended in the event where this is 1")

    boruta = select.add_argument_group("Boruta")
    boruta.add_argument(
        "--trees", type=_whole(1), metavar="N", help="trees in each round (default: 150 to 500)"
    )
    boruta.add_argument("--max-iter", type=_whole(1), metavar="N", help="the most rounds (default: 24)")
    boruta.add_argument("--alpha", type=float, help="the level of the test (default: 0.01)")
    boruta.add_argument(
        "--fdr", type=float, help="the share of confirmed columns that may be luck (default: 0.1)"
    )
    boruta.add_argument("--classic", action="store_true", help="use R Boruta's defaults")
    tentative = boruta.add_mutually_exclusive_group()
    tentative.add_argument(
        "--rough-fix", action="store_true", help="settle tentative columns by a weaker test"
    )
    tentative.add_argument("--keep-tentative", action="store_true", help="select tentative columns too")


def _add_impute(impute: argparse.ArgumentParser) -> None:
    add: Callable[..., Any] = impute.add_argument
    add("--target", metavar="COLUMN", help="a column to pass through, so that it cannot leak into the others")
    add("-m", type=_whole(1), default=5, help="how many completed tables (default: 5)")
    add("--output", type=Path, metavar="STEM", help="write STEM-1.csv and so on (default: FILE-imputed)")
    add("--keep", **_COLUMNS, help="more columns to pass through")
    add("--engine", choices=("auto", "cuda", "cpu"), default="auto")
    _add_shared(impute)


_COLUMNS: dict[str, Any] = {"action": "extend", "nargs": "+", "default": [], "metavar": "COLUMN"}


def _add_shared(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, help="CSV, a workbook, Parquet, Feather, Stata, SPSS, SAS or ARFF")
    parser.add_argument("--seed", type=_whole(0, 2**32 - 1), metavar="N", help="repeat an earlier run")
    add: Callable[..., Any] = parser.add_argument_group("reading, where the file leaves a doubt").add_argument
    add("--encoding", help="such as cp1252 (default: UTF-8, or what a byte-order mark says)")
    add("--delimiter", type=_delimiter, help="one character, or comma, semicolon, tab, space or pipe")
    add("--quotes", choices=("standard", "literal"), help="whether quotation marks enclose cells or are text")
    add("--decimal", choices=("point", "comma"), help="the decimal mark")
    add("--dates", choices=("dmy", "mdy"), help="whether the day or the month comes first")
    add("--header-row", type=_whole(0), metavar="N", help="the row of column names, from 1; 0 for none")
    add("--sheet", metavar="NAME", help="the worksheet (default: the largest)")
    add("--na", **{**_COLUMNS, "metavar": "VALUE"}, help="more values that mean missing")
    add("--text", **_COLUMNS, help="read these as categories, even if they hold numbers")


def _whole(least: int, most: int | None = None) -> Callable[[str], int]:
    def convert(text: str) -> int:
        if not text.isdecimal() or int(text) < least or (most is not None and int(text) > most):
            bounds = f"from {least}" + ("" if most is None else f" to {most}")
            raise argparse.ArgumentTypeError(f"{text!r} is not a whole number {bounds}")
        return int(text)

    return convert


def _delimiter(text: str) -> str:
    delimiter = _DELIMITER_NAMES.get(text, text)
    if len(delimiter) != 1 or not delimiter.isascii() or delimiter in '"\r\n':
        raise argparse.ArgumentTypeError(f"{text!r} cannot separate cells")
    return delimiter
