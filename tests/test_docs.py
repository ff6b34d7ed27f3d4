"""The snippets and commands of this manual and of each released one work, and its links exist."""

import json
import re
import runpy
import shlex
from pathlib import Path

import pytest

import affectgraph
from affectgraph import results
from affectgraph.settings import Settings
from benchmarks import figures
from scripts import make_reference
from scripts.snapshot_interface import FOLDER, code_blocks, command_lines

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


RELEASES = {path.stem: json.loads(path.read_text("utf-8")) for path in FOLDER.iterdir()}


def snippets_by_page():
    """Return each page's snippets, and those of a released page that has changed since."""
    pages = {page.name: blocks for page in PAGES if (blocks := code_blocks(page, "python"))}
    for release, shown in RELEASES.items():
        for name, blocks in shown["snippets"].items():
            if blocks not in pages.values():
                pages[f"{name} of {release}"] = blocks
    return pages


@pytest.fixture
def pointed_at_the_server(environment, monkeypatch):
    for name, value in environment.items():
        monkeypatch.setenv(name, value)


@pytest.mark.usefixtures("pointed_at_the_server")
@pytest.mark.parametrize("page", snippets_by_page())
def test_the_python_snippets_run(page):
    for snippet in snippets_by_page()[page]:
        exec(compile(snippet, page, "exec"), names := {})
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
    lines = command_lines() + [line for shown in RELEASES.values() for line in shown["commands"]]
    shown = [shlex.split(line, comments=True)[1:] for line in lines]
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


@pytest.fixture
def figures_page(tmp_path, monkeypatch):
    """Return a small page of figures, which the benchmarks write in place of the real one."""
    page = tmp_path / "figures.md"
    page.write_text("Above\n<!-- figures: cold -->\nold\n<!-- end: cold -->\nBelow\n", "utf-8")
    monkeypatch.setattr(figures, "PAGE", page)
    monkeypatch.setenv("WRITE_FIGURES", "1")
    return page


def test_a_benchmark_replaces_only_its_own_section(figures_page):
    figures.publish("cold", "make cold", ("Size", "Time"), [(1, "9 ms")])
    figures.publish("cold", "make cold", ("Size", "Time"), [(10, r"2 × \1")], "A note.")
    above, table, note, source, below = figures_page.read_text("utf-8").split("\n\n")
    assert above == "Above\n<!-- figures: cold -->"
    assert table == "| Size | Time |\n| --- | --- |\n| 10 | 2 × \\1 |"
    assert note == "A note."
    assert re.fullmatch(r"From `make cold`, on \d+ cores of .+ Recorded on [\d-]{10}\.", source)
    assert below == "<!-- end: cold -->\nBelow\n"


def test_a_trial_run_prints_its_table_and_changes_no_page(figures_page, monkeypatch, capsys):
    monkeypatch.delenv("WRITE_FIGURES")
    before = figures_page.read_bytes()
    figures.require_full_run(False, "every size")
    figures.publish("cold", "make cold", ("Size",), [(10,)])
    assert "| 10 |" in capsys.readouterr().out
    assert figures_page.read_bytes() == before


@pytest.mark.usefixtures("figures_page")
def test_a_partial_run_may_not_write_figures():
    figures.require_full_run(True, "every size")
    with pytest.raises(SystemExit, match="needs every size"):
        figures.require_full_run(False, "every size")


def test_an_unknown_section_is_refused(figures_page):
    before = figures_page.read_bytes()
    with pytest.raises(LookupError, match="figures: warm"):
        figures.publish("warm", "make warm", ("Size",), [])
    assert figures_page.read_bytes() == before


def test_the_page_of_figures_has_exactly_the_sections_that_benchmarks_write():
    scripts = "".join(path.read_text("utf-8") for path in (ROOT / "benchmarks").glob("*.py"))
    written = re.findall(r'figures\.publish\(\s*"([\w-]+)"', scripts)
    marked = re.findall(
        r"<!-- figures: (\S+) -->.*?<!-- end: \1 -->", figures.PAGE.read_text("utf-8"), re.DOTALL
    )
    assert sorted(marked) == sorted(written)
