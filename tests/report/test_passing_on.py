"""A result gets printed and passed on, and must do no harm there."""

import numpy as np
import pandas as pd
import pytest

from gpuboruta import MRMR, stability

X = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 2)), columns=["\x1b]0;a\x07", "b"])
y = X.iloc[:, 0] + X.b


def test_a_report_replaces_a_report_but_no_table(tmp_path):
    selector = MRMR(1).fit(X, y)
    (tmp_path / "t.csv").write_text("a,b\n")
    with pytest.raises(FileExistsError, match="not a report"):
        selector.report(tmp_path / "t.csv")
    assert (tmp_path / "t.csv").read_text() == "a,b\n"
    assert selector.report(tmp_path / "report") == selector.report(tmp_path / "report")


def test_no_repr_passes_terminal_escapes():
    for result in (MRMR(2).fit(X, y), stability(MRMR(1), X, y, 2)):
        assert "]0;a" in repr(result)
        assert not {"\x1b", "\x07"} & set(repr(result))
