"""The page's server, without a browser."""

import io
import re
import time
from contextlib import closing

import pandas as pd
import pytest

pytest.importorskip("flask")
pytest.importorskip("waitress")

from gpuboruta.cli.page.access import Access
from gpuboruta.cli.page.app import create_app
from gpuboruta.cli.page.controls import CONTROLS, ROLES, options_of
from gpuboruta.cli.page.uploads import KEPT_UPLOADS, Workspace

LOOPBACK = Access.of("127.0.0.1", "127.0.0.1", 8765)
PROGRAMMERS_WORDS = r"(?<!\w)--?[a-z]|[a-z]_[a-z]|\w=|\b[Xy]\b|COLUMN"


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    with closing(Workspace(tmp_path_factory.mktemp("uploads"))) as workspace:
        yield workspace


@pytest.fixture
def client(workspace):
    return create_app(workspace, 100_000, LOOPBACK).test_client()


def upload(client, content, name="t.csv"):
    return "/files/" + client.put("/files", query_string={"name": name}, data=content).json["key"]


def run(client, url, **choices):
    """The run's last state, which has its `problem` even if it could not start."""
    answer = client.post(f"{url}/run", json={name: [str(value)] for name, value in choices.items()})
    if answer.status_code != 200:
        return {"problem": answer.json}
    deadline = time.monotonic() + 240
    while (job := client.get(f"{url}/run").json)["state"] in ("waiting", "running"):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return job


def test_the_page_states_its_limit_and_keeps_to_it(client):
    page = client.get("/").text
    assert 'data-max-bytes="100000"' in page
    assert "//" not in page + client.get("/static/page.css").text
    assert client.put("/files", data=b"x" * 100_001).status_code == 413


def test_other_sites_are_refused(client):
    assert client.put("/files", data=b"a", headers={"Origin": "http://example.com"}).status_code == 403
    assert client.get("/", headers={"Host": "example.com"}).status_code == 400


@pytest.mark.parametrize("address", ["0.0.0.0", "::", "192.0.2.7"])
def test_beyond_the_loopback_every_request_needs_the_token(workspace, address):
    access = Access.of(address, address, 8765)
    client = create_app(workspace, 1000, access).test_client()
    for path in ("/", "/static/page.js", "/?token=wrong", "/?token=é"):
        refusal = client.get(path)
        assert (refusal.status_code, "whole link" in refusal.text) == (403, True)
    assert client.put("/files", data=b"a").status_code == 403
    assert client.get("/?" + access.link.partition("?")[2], follow_redirects=True).status_code == 200
    assert client.put("/files", data=b"a").status_code == 200
    assert Access.of(address, address, 8765).token != access.token


def test_the_loopback_needs_no_token():
    assert [LOOPBACK.link, Access.of("::1", "::1", 80).link] == ["http://127.0.0.1:8765/", "http://[::1]:80/"]


def test_uploads_stay_in_the_workspace_and_old_ones_go(client, workspace):
    urls = [upload(client, b"a,b\n1,2\n", "../../../t.csv") for _ in range(KEPT_UPLOADS + 1)]
    inside, anywhere = workspace.folder.glob("*/upload/t.csv"), workspace.folder.rglob("t.csv")
    assert len(list(inside)) == len(list(anywhere)) == KEPT_UPLOADS
    assert client.post(f"{urls[0]}/columns", json={}).status_code == 404
    assert [column["name"] for column in client.post(f"{urls[1]}/columns", json={}).json["columns"]] == [
        "a",
        "b",
    ]


def test_every_control_and_role_is_an_option_of_the_command(tmp_path):
    for name in {*CONTROLS, *ROLES} - {""}:
        control = CONTROLS.get(name)
        for value in filter(None, control.choices if control and control.choices else ["7"]):
            choices = {"target": ["-y"], "method": ["mrmr" if name == "k" else "boruta"], name: [value]}
            choices |= {"event": ["died"]} if value == "survival" else {}
            option = (value if name == "tentative" else name).replace("-", "_")
            assert getattr(options_of(tmp_path, choices), option)


def test_a_run_cannot_choose_where_it_writes_and_a_failure_keeps_the_last_result(client, patients, tmp_path):
    url = upload(client, patients.read_bytes())
    assert client.get(f"{url}/table").status_code == 409
    done = run(client, url, target="Outcome", method="mrmr", k=2, output=tmp_path / "elsewhere.csv")
    failed = run(client, url, target="outcom")
    assert (done["state"], failed["state"], failed["result"]) == ("done", "failed", done["result"])
    assert list(pd.read_csv(io.BytesIO(client.get(f"{url}/table").data))) == ["dose", "ward", "Outcome"]
    assert not (tmp_path / "elsewhere.csv").exists()


def table(rows, columns=2, cell="{}", delimiter=","):
    lines = [[*(f"c{at}" for at in range(columns)), "t"]]
    lines += [
        [*(cell.format((row * (at + 7)) % 11 + 1) for at in range(columns)), "ab"[row % 2]]
        for row in range(rows)
    ]
    return "".join(delimiter.join(line) + "\n" for line in lines).encode()


@pytest.mark.parametrize(
    ("content", "choices", "control"),
    [
        (table(30) + "é,1,a\n".encode("cp1252"), {}, "encoding"),
        (table(30) + b"1,2,3,4,5\n" + table(9)[8:], {}, "delimiter"),
        (table(30) + b'"1,2,a\n' + table(9)[8:], {}, "quotes"),
        (table(30, cell="{}/3/2020"), {}, "dates"),
        (table(30, cell="{}.200", delimiter=";") + b"950;950;a\n", {}, "decimal"),
        (table(30), {"header-row": 99}, "header-row"),
        (table(30), {"seed": "x"}, "seed"),
        (table(30), {"task": "regression"}, "task"),
        (table(30, 40), {"method": "exhaustive"}, "k"),
        (table(4, 2100), {"method": "backward"}, "method"),
        (table(12), {"stability": 2}, "stability"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_error_names_its_control_in_plain_words(client, content, choices, control):
    problem = run(client, upload(client, content), target="t", **choices)["problem"]
    assert problem["control"] == control
    assert f"“{CONTROLS[control].label}”" in problem["message"]
    assert not re.search(PROGRAMMERS_WORDS, problem["message"])


def test_the_reports_advice_names_controls_too(client, patients):
    url = upload(client, patients.read_bytes())
    run(client, url, target="Outcome", seed=0, **{"max-iter": 2})
    prose = re.sub(r"<(style|pre)>.*?</\1>|<[^>]*>", " ", client.get(f"{url}/report").text, flags=re.DOTALL)
    assert "enter 100 under “Most rounds”" in prose
    assert "choose “Keep them” under “Columns too close to call”" in prose
    assert not re.search(PROGRAMMERS_WORDS, prose)
