"""Changing the memory from the page."""

import subprocess
import sys
from contextlib import contextmanager

from playwright.sync_api import expect

from tests.helpers import (
    T,
    claude,
    conversation,
    correct_three_times,
    free_port,
    later,
    until,
    write,
)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).last.click()


def test_correct_pin_archive_restore_and_erase_a_conversation(visit, memory):
    memory.observe("I added it with npm.", scenario="a", role="assistant", at=T)
    memory.observe("No! Use pnpm here, not npm. This is so frustrating.", scenario="a", at=T)
    memory.observe("Book a table", scenario="b", at=later(days=9))
    page = visit(memory, "conversation", id="a")

    page.get_by_title("Correct this feeling").click()
    page.get_by_label("relief").check()
    press(page, "Correct")
    expect(page.get_by_title("Correct this feeling")).to_have_text("relief")
    assert memory.scenario("a").events[1].reading.label == "relief"
    press(page, "Correct")
    page.get_by_label("Title").fill("The package manager")
    press(page, "Save")
    expect(page.locator("h1")).to_have_text("The package manager")

    press(page, "Pin")
    expect(page.get_by_text("Pinned")).to_be_visible()
    press(page, "Archive")
    expect(page.get_by_role("status")).to_have_text("It was not archived: pinned.")
    press(page, "Unpin")
    expect(page.get_by_text("Pinned", exact=True)).to_have_count(0)
    press(page, "Archive")
    expect(page.get_by_text("Archived", exact=True)).to_be_visible()
    assert memory.scenario("a").cold
    press(page, "Restore")
    expect(page.get_by_text("Archived", exact=True)).to_have_count(0)

    press(page, "Erase")
    expect(page.get_by_role("dialog")).to_contain_text("2 messages")
    expect(page.get_by_role("dialog")).to_contain_text("The lesson “Use pnpm here, not npm")
    page.keyboard.press("Escape")
    assert not memory.scenario("a").cold
    press(page, "Erase")
    page.get_by_role("dialog").get_by_role("button", name="Erase").click()
    expect(page.locator(".rows .title")).to_have_text(["Book a table"])
    assert memory.lessons() == []


def test_preview_edit_and_drop_a_lesson(visit, memory):
    memory.observe("I added it with npm.", scenario="a", role="assistant", at=T)
    memory.observe("No! Use pnpm here, not npm.", scenario="a", at=T)
    page = visit(memory, "lessons")
    press(page, "Edit")
    page.get_by_label("Rule or fact").fill("...")
    press(page, "Save")
    expect(page.get_by_role("dialog")).to_contain_text("The lesson is empty.")
    page.get_by_label("Rule or fact").fill("Always use yarn.")
    press(page, "Save")
    expect(page.locator(".lesson .title")).to_have_text(["Always use yarn."])
    page.get_by_text("Evidence").click()
    expect(page.locator(".quote")).to_contain_text("Use pnpm here, not npm.")

    page.get_by_label("Prompt").fill("Add a PDF export.")
    press(page, "Preview")
    expect(page.locator(".briefing")).to_contain_text("Always use yarn.")
    press(page, "Drop")
    press(page, "Drop")
    expect(page.get_by_text("No lessons yet.")).to_be_visible()


def test_a_preview_is_no_first_briefing(client, memory):
    memory.teach("Always use yarn.")
    for route, is_noted in (("explorer/preview", False), ("brief", True)):
        assert client.post(f"/v1/{route}", json={"text": "Add a package."}).json()["lessons"]
        client.post("/v1/observe", json={"text": "Add a package."}).raise_for_status()
        assert bool(memory.lessons()[0].briefed_at) == is_noted


def test_low_trust_says_what_to_do(visit, memory):
    memory.open_scenario("a", domain="coding")
    for _ in range(3):
        correct_three_times(memory, "a", memory.scenario("a").last_at)
    page = visit(memory, "trust", domain="coding")
    expect(page.locator("section", has_text="What to do")).to_contain_text("change approach")


def test_upload_reach_every_page_export_and_erase_all(visit, memory, new_memory, tmp_path):
    talks = (conversation(f"t{i}", f"u:Water plant {i}", at=later(days=i)) for i in range(101))
    page = visit(memory, "overview")
    expect(page.locator("h1")).to_have_text("Start with your history")
    chosen = [
        write(tmp_path / "talks.jsonl", *talks),
        write(tmp_path / "odd.json", [{"turnz": []}]),
    ]
    page.get_by_label("Choose files").set_input_files(chosen)
    expect(page.get_by_role("progressbar")).to_be_visible()
    expect(page.get_by_text("New: 101 conversations and 101 events.")).to_be_visible()
    expect(page.locator(".problem")).to_contain_text("odd.json")

    visit(memory, "conversations", page)
    page.get_by_role("link", name="Last", exact=True).click()
    expect(page.locator(".rows .title")).to_have_text(["Water plant 0"])

    visit(memory, "care", page)
    with page.expect_download() as download:
        press(page, "Download")
    download.value.save_as(saved := tmp_path / download.value.suggested_filename)
    assert new_memory().import_files(saved, dry_run=True).scenarios == 101

    press(page, "Erase everything")
    expect(page.get_by_role("dialog")).to_contain_text("101 conversations")
    page.get_by_label("to confirm").fill("yes")
    press(page, "Erase everything")
    expect(page.get_by_role("dialog")).to_contain_text("That is not the user's name.")
    page.get_by_label("to confirm").fill(memory.user)
    press(page, "Erase everything")
    expect(page.get_by_role("status")).to_have_text("Erased.")
    assert memory.scenarios() == []


def test_serve_offers_none_of_its_machines_files(client):
    assert client.post("/v1/explorer/found").json() == []
    assert client.post("/v1/explorer/import_found", json={"places": ["/"]}).json()["files"] == 0


def test_a_first_run_of_ui_imports_and_the_page_outlives_a_restart(new_page, environment, tmp_path):
    write(tmp_path / "projects/shop/s1.jsonl", claude("user", "Fix the checkout page", 0))
    command = [sys.executable, "-m", "affectgraph", "ui", "--no-browser", f"--port={free_port()}"]
    variables = environment | {"CLAUDE_CONFIG_DIR": str(tmp_path)}

    @contextmanager
    def ui():
        with subprocess.Popen(command, env=variables, stdout=subprocess.PIPE, text=True) as process:
            try:
                yield process.stdout.readline().strip()
            finally:
                process.terminate()

    page = new_page()
    with ui() as address:
        page.goto(address)
        expect(page.get_by_label("claude-code")).to_be_checked()
        assert "token" not in page.url
        press(page, "Import these")
        expect(page.get_by_text("New: 1 conversation and 1 event.")).to_be_visible()
    until(lambda: not page.evaluate("fetch('health').then(() => true, () => false)"))
    page.get_by_role("link", name="Conversations").click()
    expect(page.get_by_role("alert")).to_contain_text("The server does not answer.")
    with ui() as address:
        expect(page.locator("h1")).to_have_text("This token no longer works")
        page.context.new_page().goto(address)
        expect(page.locator(".rows .title")).to_have_text(["Fix the checkout page"])


def test_an_export_brings_back_what_was_erased_only_when_asked(visit, memory, tmp_path):
    memory.observe("Water the plants.", scenario="plants")
    memory.teach("Never use emoji.")
    memory.export(tmp_path / "all.jsonl")
    memory.forget_user()
    page = visit(memory, "import")
    page.get_by_label("Choose files").set_input_files(tmp_path / "all.jsonl")
    expect(page.get_by_text("all.jsonl holds what was erased here")).to_be_visible()
    assert memory.lessons() == []
    press(page, "Bring it back")
    expect(page.get_by_text("New: 1 conversation and 1 event.")).to_be_visible()
    assert len(memory.lessons()) == 1
