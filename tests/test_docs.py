"""The manual's snippets and the examples run, and its commands and links exist."""

import re
import runpy
import shlex
from pathlib import Path

import pytest

import affectgraph
from affectgraph import results
from affectgraph.settings import Settings
from scripts import make_reference

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(
        rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE
    )


@pytest.fixture
def pointed_at_the_server(environment, monkeypatch):
    for name, value in environment.items():
        monkeypatch.setenv(name, value)


@pytest.mark.usefixtures("pointed_at_the_server")
@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "python")], ids=lambda p: p.name)
def test_the_python_snippets_run(page):
    for snippet in blocks(page, "python"):
        exec(compile(snippet, page.name, "exec"), names := {})
        assert names.keys() & {"Memory", "AsyncMemory", "Adapter"}


@pytest.mark.usefixtures("pointed_at_the_server")
@pytest.mark.parametrize(
    ("example", "printed"),
    [
        ("careful_agent", "-> move one function"),
        ("belief_gate", "limited (denial)"),
        ("restart", '"cut_off_turn": "editing the parser"'),
    ],
)
def test_an_example_runs(example, printed, capsys):
    runpy.run_path(str(ROOT / "examples" / f"{example}.py"), run_name="__main__")
    assert printed in capsys.readouterr().out


def test_every_command_and_flag_that_is_shown_exists():
    commands = dict(make_reference.commands())
    lines = [line for page in PAGES for block in blocks(page, "sh") for line in block.splitlines()]
    shown = [
        shlex.split(line, comments=True)[1:] for line in lines if line.startswith("affectgraph ")
    ]
    assert len(shown) > 30
    for words in shown:
        command = commands.get(" ".join(words[:2])) or commands[words[0]]
        flags = {flag for p in command.params for flag in (*p.opts, *p.secondary_opts)}
        assert {word for word in words if word.startswith("--")} <= flags, words


@pytest.mark.parametrize("page", PAGES, ids=lambda p: p.name)
def test_every_link_leads_somewhere(page):
    for file, _, anchor in (
        t.partition("#") for t in re.findall(r"\]\((.+?)\)", page.read_text("utf-8"))
    ):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.+)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in {re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings}


def test_the_reference_is_current_and_every_setting_is_described():
    assert make_reference.PATH.read_text("utf-8") == make_reference.reference()
    described = (ROOT / "docs" / "configuration.md").read_text("utf-8")
    assert [name for name in Settings.model_fields if f"`{name}" not in described] == []


def test_every_result_type_is_exported_and_its_fields_are_described():
    rows = (ROOT / "docs" / "results.md").read_text("utf-8").splitlines()
    for name in results.__all__:
        kind = getattr(affectgraph, name)
        (row,) = (row for row in rows if f"`{name}`" in row.partition(" | ")[0] and row[0] == "|")
        own = kind.__annotations__.keys() - {"id", "scenario_id", "event_id", "at"}
        assert name in ("Session", "Snapshot") or {f for f in own if f"`{f}`" not in row} == set()
