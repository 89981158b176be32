"""One message, in the words of the command and of the page."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gpuboruta.cli.messages import for_terminal, in_command_words
from gpuboruta.cli.page.words import in_page_words
from gpuboruta.report.wording import pieces


@pytest.mark.parametrize(
    ("message", "command", "page"),
    [
        ("Pass groups='site'.", "Pass --groups site.", "Give 'site' the role “Group”."),
        ("so pass groups='my site'", "so pass --groups 'my site'", "so give 'my site' the role “Group”"),
        ("Set time_ordered=True.", "Set --time COLUMN.", "Give a column the role “Time order”."),
        (
            "If y is a quantity, pass task='regression'.",
            "If the target is a quantity, pass --task regression.",
            "If the target is a quantity, choose “A quantity” under “Kind of target”.",
        ),
        ("Five groups of y.", "Five groups of the target.", "Five groups of the target."),
    ],
)
def test_parameters_become_options_and_then_controls(message, command, page):
    assert in_command_words(message) == in_command_words(command) == command
    assert in_page_words(message) == in_page_words(command) == page


@given(
    st.lists(st.sampled_from(["'", '"', "\\", "n", "  ", "--na ", "max_iter", "y holds ", "é"])).map("".join)
)
def test_a_quoted_name_stays_as_it_was_typed(name):
    message = f"The shadows' rule can't judge {name!r}, nor {name!r}."
    assert [text for text, mark in pieces(in_page_words(message)) if mark] == [name, name]
    assert name in for_terminal(message)


def test_a_quoted_path_keeps_its_backslashes():
    assert for_terminal(r"No file 'C:\Users\new'.") == r"No file 'C:\Users\new'."
