"""What a result comes to, in sentences that the terminal and the report share."""

import math
from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from gpuboruta.filters.chance import NOTEWORTHY, notes_on
from gpuboruta.report.findings import Findings
from gpuboruta.report.results import Result, Steps, Verdicts
from gpuboruta.report.wording import counted, sentence

FIRM_SHARE = 0.6  # of the subsamples

_GIVES_AWAY = "{!r} alone gives away the target."
_IF_LEAKED = " If it is computed from the target, or only known afterwards, exclude it and run again."
_IS_ID = "{!r} looks like an ID."
_IF_LABEL = " If it only labels the rows, it says nothing about new ones, so exclude it."


@dataclass(frozen=True)
class Answer:
    result: Result
    findings: Findings | None = None
    stability: Any = None

    def __post_init__(self) -> None:
        if self.stability is not None and set(self.stability.index) != set(self.result.names):
            raise ValueError("stability was computed on other columns than the selector was fitted on.")

    @cached_property
    def kept(self) -> list[Hashable]:
        """The selected columns, the most favoured first."""
        ranked = (self.result.names[at] for at in self.result.best_first())
        return [name for name in ranked if self.is_kept(name)]

    @cached_property
    def _selected(self) -> set[Hashable]:
        return set(self.result.selected)

    def is_kept(self, name: Hashable) -> bool:
        return name in self._selected

    @property
    def could_be_chance(self) -> bool:
        return isinstance(self.result, Steps) and self.result.chance > NOTEWORTHY

    def headline(self) -> str:
        if not self.kept and (undecided := self.result.lists().get("Tentative")):
            return f"No column is confirmed, with {len(undecided):,} still undecided"
        if not self.kept:
            return "No column can be shown to matter"
        if self.could_be_chance:
            return "The picks do not beat chance, so do not rely on them"
        these = "this column" if len(self.kept) == 1 else f"these {len(self.kept):,} columns"
        return f"Keep {these} of {len(self.result.names):,}"

    def chance(self) -> str:
        """Whether luck could explain the selection."""
        result = self.result
        if not result.selected:
            return ""
        if not isinstance(result, Steps):
            return result.rate()
        if math.isnan(result.chance):
            return "Whether the picks beat chance was not tested, and this method picks even from pure noise."
        p = result.chance
        often = (
            "less than 1 time in 1,000" if p < 0.001 else f"about {p:.{0 if p > 0.095 else 1}%} of the time"
        )
        odds = f"Columns unrelated to the target would do as well as the best pick {often}."
        if self.could_be_chance:
            return odds
        return f"The picks beat chance. {odds} That does not vouch for every pick."

    def cautions(self) -> list[str]:
        return list(map(sentence, self.result.cautions))

    def notes(self) -> list[str]:
        result = self.result
        said = [*result.cautions, *(notes_on(result.chance) if isinstance(result, Steps) else [])]
        return [sentence(note) for note in result.notes if note not in said]

    def warnings(self, of_kept: bool) -> list[str]:
        """About the selected columns, with advice; or about the others, which need none."""
        if not self.findings:
            return []
        kinds = (
            (self.findings.give_aways, _GIVES_AWAY, _IF_LEAKED),
            (self.findings.identifiers, _IS_ID, _IF_LABEL),
        )
        return [
            finding.format(str(name)) + advice * of_kept
            for names, finding, advice in kinds
            for name in names
            if self.is_kept(name) == of_kept
        ]

    def duplicates(self, of_kept: bool) -> list[list[Hashable]]:
        groups = self.findings.duplicates if self.findings else []
        return [group for group in groups if any(map(self.is_kept, group)) == of_kept]

    @cached_property
    def marks(self) -> dict[Hashable, list[str]]:
        """What to say beside a column's name."""
        marked: dict[str, list[Hashable]] = {}
        if findings := self.findings:
            marked["gives away the target"] = findings.give_aways
            marked["looks like an ID"] = findings.identifiers
            marked["never varies"] = [name for name, facts in findings.facts.items() if facts.is_constant]
        if isinstance(self.result, Verdicts):
            marked["too close to call"] = list(filter(self.is_kept, self.result.by_verdict()["tentative"]))
            marked["settled by the rough fix"] = self.result.rough_fixed
            marked["linked on its own"] = self.result.linked
        if self.stability is not None:
            marked["not firm"] = [name for name in self.kept if self.frequencies[name] < FIRM_SHARE]
        marks = defaultdict(list)
        for mark, names in marked.items():
            for name in names:
                marks[name].append(mark)
        return dict(marks)

    @cached_property
    def frequencies(self) -> dict[Hashable, float]:
        return self.stability["frequency"].to_dict()

    def kept_marks(self) -> set[str]:
        return {mark for name in self.kept for mark in self.marks.get(name, [])}

    def rejections(self) -> dict[str, list[Hashable]]:
        """The rejected columns, under the reason for each."""
        result = self.result
        assert isinstance(result, Verdicts)
        summary = result.summary
        linked, rough_fixed = set(result.linked), set(result.rough_fixed)
        lucky = (summary["hit_rate"] > 0.5) & (summary["q_value"] > (result.fdr or 1))
        reasons = np.select(
            [
                [name in linked for name in result.names],
                lucky,
                [name in rough_fixed for name in result.names],
                summary["median_importance"].isna(),
            ],
            ["linked", "lucky", "rough", "constant"],
            "beaten",
        )
        found: dict[str, list[Hashable]] = {
            key: [] for key in ("linked", "lucky", "rough", "beaten", "constant")
        }
        decisions = result.decisions
        for at in result.best_first():
            if decisions[at] == "rejected":
                found[reasons[at]].append(result.names[at])
        return {reason: names for reason, names in found.items() if names}

    def checked(self) -> str:
        """What the findings cover, so that silence about the rest claims nothing."""
        findings, total = self.findings, len(self.result.names)
        sought = "IDs, near-duplicates or columns that give away the target"
        if not findings:
            return f"Not examined: the report was given no table, so it did not look for {sought}."
        if not findings.had_enough_rows:
            return f"With only {counted(findings.n_rows, 'row')}, it was not possible to look for {sought}."
        found = {"looks like an ID": findings.identifiers, "nearly repeats another": findings.duplicates}
        if findings.had_target:
            found["gives away the target"] = findings.give_aways
        parts = []
        if len(findings.facts) < total:
            parts.append(f"Of {total:,} columns, {len(findings.facts):,} were examined: {self.result.order}.")
        if findings.sampled_rows < findings.n_rows:
            parts.append(f"Columns were compared on {findings.sampled_rows:,} random rows.")
        parts += [f"No examined column {what}." for what, names in found.items() if not names]
        if not findings.had_target:
            parts.append("Without the target, it was not possible to look for columns that give it away.")
        return " ".join(parts)
