from dataclasses import replace

import numpy as np

from gpuboruta import Boruta
from gpuboruta.cli.results import describe
from gpuboruta.report.answer import Answer
from gpuboruta.report.html import render_report


def test_each_rejection_gets_its_own_reason():
    X = np.random.default_rng(0).normal(size=(60, 4)) * [1, 1, 1, 0]
    result = Boruta(20, max_iter=2, random_state=0).fit(X, X[:, 0]).plain_result()
    linked, lucky, beaten, constant = result.names
    summary = result.summary.assign(
        decision="rejected", hit_rate=[0, 0.9, 0.1, 0], q_value=[0.001, 0.4, 0.9, 1]
    )
    result = replace(result, summary=summary, selected=[], linked=[linked])

    answer = Answer(result)
    assert answer.rejections() == {
        "linked": [linked],
        "lucky": [lucky],
        "beaten": [beaten],
        "constant": [constant],
    }
    assert f"linked to the target on their own: {linked}\n" in describe(answer)
    assert f"luck could explain their high hit rates: {lucky}\n" in describe(answer)
    report = render_report(result)
    assert "but luck could explain that" in report
    assert "try fdr=0.2" in report
