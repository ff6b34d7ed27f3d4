"""Reviewing what was learned, what the agent was told, and notes."""

import re

from playwright.sync_api import expect

from affectgraph.briefing.rules_file import BEGIN, END
from tests.helpers import T, claude, conversation, later, until, variables_for, write
from tests.http.explorer.pages import confirm, follow, press, serious_faults, ui
from tests.notes.examples import FIRST, SECOND, on_first


def lessons(memory):
    return {lesson.text: lesson.status for lesson in memory.lessons()}


def shell(command, output, second, **extra):
    """The records of a call that Claude Code made, and of its result."""
    call = {"type": "tool_use", "id": f"c{second}", "name": "Bash", "input": {"command": command}}
    result = {"type": "tool_result", "tool_use_id": f"c{second}", "content": output}
    result["is_error"] = output != "ok"
    return claude("assistant", [call], second, **extra), claude(
        "user", [result], second + 1, **extra
    )


def test_suggestions_are_the_front_door_and_each_key_can_be_undone(
    new_page, environment, memory, tmp_path
):
    memory.import_files(write(tmp_path / "shop.jsonl", FIRST))
    said = {"turn": 4, "quote": "Amounts stay in cents", "text": "Amounts in files stay in cents."}
    memory.reflect("first", on_first(lessons=[said], decisions=[]))
    waiting = memory.lessons(status="suggested")[0].text
    before = lessons(memory)
    with ui(environment) as address:
        (page := new_page()).goto(address)
        expect(page.locator(".proposal")).to_have_text(waiting)
        expect(page.locator(".turn").first).to_contain_text("Agent")
        assert serious_faults(page) == []
        for key, text, status in (
            ("a", waiting, "active"),
            ("d", waiting, None),
            ("r", "Use cents.", "active"),
        ):
            page.keyboard.press(key)
            if key == "r":
                page.get_by_label("Rule or fact").fill(text)
                confirm(page, "Accept")
            expect(page.locator(".undo")).to_contain_text(text)
            assert lessons(memory).get(text) == status
            page.keyboard.press("u")
            expect(page.locator(".undo")).to_have_count(0)
            expect(page.locator(".proposal")).to_have_text(waiting)
            assert lessons(memory) == before


def test_a_suggestion_is_shown_where_it_was_said_and_undo_returns_to_it(visit, memory, tmp_path):
    filler = "The sky was grey that day. " * 40
    rules = ("Amounts stay in cents.", "The bank wants plain text.", "Logs go to the blue folder.")
    turns = [t for rule in rules for t in (f"a:`{filler}` **Round** `sum`?", f"u:{filler}{rule}")]
    memory.import_files(write(tmp_path / "shop.jsonl", conversation("a", *turns)))
    said = [{"turn": 2 * i + 1, "quote": rule, "text": rule} for i, rule in enumerate(rules)]
    topic = {"turn": 1, "quote": rules[0], "title": "Amounts", "summary": " ".join(rules)}
    note = {"topics": [topic | {"ending": "smooth"}], "lessons": said}
    assert not memory.reflect("a", note).refused
    first, second, *_ = waiting = [one.text for one in memory.lessons(status="suggested")]
    page = visit(memory, "review")
    expect(page.locator(".turn")).to_contain_text(["Round sum?", first])
    for key, shown in (("d", second), ("s", waiting[2]), ("u", first), ("d", second)):
        page.keyboard.press(key)
        expect(page.locator(".proposal")).to_have_text(shown)

    page.locator(".turn.source").click()
    press(page, "Erase")
    expect(page.get_by_role("dialog")).to_contain_text("2 suggested lessons")
    visit(memory, "lessons", page)
    press(page, "Accept")
    confirm(page, "Accept")
    expect(page.get_by_role("button", name="Accept")).to_have_count(1)
    visit(memory, "review", page)
    expect(page.locator(".undo")).to_have_count(0)


def test_an_undo_is_refused_once_the_lessons_have_changed(client, memory):
    dropped = memory.teach("Never use emoji.")
    client.post("/v1/explorer/decide", json={"id": dropped.id, "keep": False}).raise_for_status()
    memory.teach("Always use yarn.")
    assert "changed since" in client.post("/v1/explorer/undo").json()["detail"]
    assert list(lessons(memory)) == ["Always use yarn."]


def test_a_conflict_is_settled_and_a_check_is_replayed_and_turned_on(visit, memory, tmp_path):
    (folder := tmp_path / "shop").mkdir()
    (folder / "AGENTS.md").write_text(f"{BEGIN}\n- Always indent with tabs.\n{END}\n")
    records = (claude("user", "Ship it", 0, cwd=str(folder)), *shell("git push --force", "ok", 1))
    memory.import_files(write(tmp_path / "s1.jsonl", *records))
    for text in ("Never indent with tabs.", "Never force-push."):
        memory.teach(text, str(folder))
    page = visit(memory, "review")
    expect(page.locator("section", has_text="Conflicts")).to_contain_text(
        "Always indent with tabs."
    )
    page.locator("li", has_text="force-push").get_by_text("Replay it").click()
    expect(page.get_by_text("It would have stopped 1 of 1 past calls.")).to_be_visible()
    assert serious_faults(page) == []
    press(page, "Turn it on")
    expect(page.get_by_text("Rules that can be checked")).to_have_count(0)
    press(page, "Drop mine")
    expect(page.get_by_text("Conflicts with")).to_have_count(0)
    assert [bool(lesson.check) for lesson in memory.lessons()] == [True]


def test_briefings_and_stops_stand_where_they_happened_and_can_be_put_right(
    visit, memory, tmp_path
):
    rule = memory.teach("Never force-push.")
    memory.set_check(rule.id, {"commands": "git push --force"})
    assert memory.brief("Push the branch", scenario="s1", now=later(seconds=20)).lessons
    stop = f"Stopped by the user's rule [{rule.id[:6]}]"
    asked = claude("user", "Hello", 0), claude("user", "Push the branch", 20)
    memory.import_files(write(tmp_path / "s1.jsonl", *asked, *shell("git push --force", stop, 21)))
    memory.rederive()
    page = visit(memory, "conversation", id="s1")
    briefed = page.locator(".chat > li", has_text="Push the branch").locator(".told")
    expect(briefed).to_contain_text("Never force-push.")
    assert serious_faults(page) == []
    press(page, "Turn the check off")
    expect(page.get_by_text("Turn the check off")).to_have_count(0)
    briefed.get_by_role("button", name="Drop").click()
    confirm(page, "Drop")
    expect(page.get_by_text("It has since been dropped.")).to_have_count(2)


def test_a_briefed_line_leads_to_its_source_until_that_is_erased(client, memory, tmp_path):
    memory.observe("Your ticket number is TK-48213.", scenario="first-call", role="assistant", at=T)
    assert memory.brief("What was my ticket number?", scenario="b", now=later(days=1)).items
    memory.observe("What was my ticket number?", scenario="b", at=later(days=1))

    def told():
        return client.post("/v1/explorer/conversation", json={"scenario": "b"}).json()["told"][0]

    assert (told()["scenario_id"], told()["quote"]) == (
        "first-call",
        "Your ticket number is TK-48213.",
    )
    memory.archive(scenarios=["b"], now=later(days=400))
    memory.restore("b")
    memory.forget("first-call")
    assert (told()["kind"], told()["quote"]) == ("told", "")
    memory.export(tmp_path / "all.jsonl")
    assert not re.search("first-call|48213", (tmp_path / "all.jsonl").read_text())


def test_a_note_is_paid_for_after_a_yes_and_opens_its_conversation(
    new_page, environment, memory, endpoint, tmp_path
):
    memory.import_files(write(tmp_path / "shop.jsonl", FIRST, SECOND))
    endpoint.replies.append(on_first())
    model = {name: v for name, v in variables_for(endpoint.settings).items() if "_LLM_" in name}
    with ui(environment | model) as address:
        (page := new_page()).goto(address)
        page.locator("h1").wait_for()
        follow(page, "#/conversation?id=first")
        expect(page.get_by_text("with no language model")).to_be_visible()
        press(page, "Write its note")
        expect(page.get_by_role("dialog")).to_contain_text(re.compile("scripted.*tokens in"))
        assert endpoint.requests == []
        confirm(page, "Send")
        until(lambda: endpoint.requests)
        page.reload()
        expect(page.get_by_text("Written by scripted.")).to_be_visible()
        assert serious_faults(page) == []
        page.get_by_role("link", name="Amounts in the file stay in cents.").click()
        expect(page.locator("[data-here]")).to_contain_text("the bank rejects decimals")


def test_a_shared_server_spends_nothing_without_a_budget(client):
    assert "no budget" in client.post("/v1/explorer/reflect").json()["detail"]
