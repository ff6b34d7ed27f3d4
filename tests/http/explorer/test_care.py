"""Changing the memory from the page."""

from playwright.sync_api import expect

from affectgraph.memory.wiring import parts_of
from tests.helpers import (
    T,
    claude,
    conversation,
    correct_three_times,
    events,
    free_port,
    later,
    until,
    write,
)
from tests.http.explorer.pages import confirm, follow, press, serious_faults, ui


def test_correct_pin_archive_restore_and_erase_a_conversation(visit, memory):
    memory.observe("I added it with npm.", scenario="a", role="assistant", at=T)
    memory.observe("No! Use pnpm here, not npm. This is so frustrating.", scenario="a", at=T)
    memory.observe("Book a table", scenario="b", at=later(days=9))
    page = visit(memory, "conversation", id="a")

    page.get_by_title("Correct this feeling").click()
    page.get_by_label("relief").check()
    confirm(page, "Correct")
    expect(page.get_by_title("Correct this feeling")).to_have_text("relief")
    assert memory.scenario("a").events[1].reading.label == "relief"
    press(page, "Correct")
    page.get_by_label("Title").fill("The package manager")
    confirm(page, "Save")
    expect(page.locator("h1")).to_have_text("The package manager")
    expect(page.locator(".aside")).to_contain_text(
        ["Feeling: relief", "Title: The package manager"]
    )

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
    confirm(page, "Erase")
    expect(page.locator(".rows .title")).to_have_text(["Book a table"])
    assert memory.lessons() == []


def test_a_correction_outlives_its_view_and_a_reload_and_blocks_no_reading(visit, memory):
    memory.observe("This is so frustrating.", scenario="a", at=T)
    page = visit(memory, "conversation", id="a")

    def while_no_other_write_can_end(_):
        page.get_by_title("Correct this feeling").click()
        page.get_by_label("relief").check()
        confirm(page, "Correct")
        expect(page.locator("#work")).to_contain_text("Correcting")
        for view in ("overview", "trust", "lessons", "search?q=frustrating", "conversations"):
            follow(page, f"#/{view}")
            expect(page.locator("h1")).to_have_text(view.partition("?")[0].title())
        page.reload()
        expect(page.locator("#work")).to_contain_text("Correcting")
        assert serious_faults(page) == []
        page.locator(".rows .title").click()
        expect(page.get_by_title("Correct this feeling")).to_have_text("frustration")

    parts_of(memory).writes.transact([], while_no_other_write_can_end)
    expect(page.get_by_role("status")).to_contain_text("Corrected.")
    expect(page.get_by_title("Correct this feeling")).to_have_text("relief")
    expect(page.locator("#work")).to_be_empty()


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
    press(page, "Edit")
    page.get_by_label("Rule or fact").fill("Always use bun.")
    confirm(page, "Save")
    expect(page.locator(".briefing")).to_contain_text("Always use bun.")
    visit(memory, "lessons", page, words="cargo")
    expect(page.get_by_text("No lesson matches.")).to_be_visible()
    visit(memory, "lessons", page)
    press(page, "Drop")
    confirm(page, "Drop")
    expect(page.get_by_text("No lessons yet.")).to_be_visible()
    press(page, "Teach a lesson")
    page.get_by_label("Rule or fact").fill("Never use emoji.")
    confirm(page, "Save")
    expect(page.locator(".lesson .title")).to_have_text(["Never use emoji."])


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
    visit(memory, "conversations", page)
    expect(page.get_by_text("The memory is empty.")).to_be_visible()
    visit(memory, "overview", page)
    chosen = [
        write(tmp_path / "talks.jsonl", *talks),
        write(tmp_path / "odd.json", [{"turnz": []}]),
    ]
    page.get_by_label("Choose files").set_input_files(chosen)
    expect(page.locator("#work")).to_contain_text("(1 / 2)")
    follow(page, "#/lessons")
    page.reload()
    page.get_by_role("link", name="The import has ended").click()
    expect(page.get_by_text("New: 101 conversations and 101 events.")).to_be_visible()
    expect(page.locator(".problem")).to_contain_text("odd.json")
    assert serious_faults(page) == []
    page.get_by_role("link", name="Review what it learned").click()
    expect(page.locator("h1")).to_have_text("Review")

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
    confirm(page, "Erase everything")
    expect(page.get_by_role("status")).to_have_text("Erased.")
    assert memory.scenarios() == []


def test_serve_offers_none_of_its_machines_files(client):
    assert client.post("/v1/explorer/found").json() == []
    client.post("/v1/explorer/import_found", json={"places": ["/"]}).raise_for_status()
    ended = until(lambda: [j for j in client.post("/v1/explorer/jobs").json() if j["has_ended"]])
    assert ended[0]["result"]["files"] == 0


def test_a_first_run_of_ui_imports_and_the_page_outlives_a_restart(new_page, environment, tmp_path):
    write(tmp_path / "projects/shop/s1.jsonl", claude("user", "Fix the checkout page", 0))
    variables, port = environment | {"CLAUDE_CONFIG_DIR": str(tmp_path)}, free_port()
    page = new_page()
    with ui(variables, port) as address:
        page.goto(address)
        expect(page.get_by_label("claude-code")).to_be_checked()
        assert serious_faults(page) == []
        assert "token" not in page.url
        press(page, "Import these")
        expect(page.get_by_text("New: 1 conversation and 1 event.")).to_be_visible()
    until(lambda: not page.evaluate("fetch('health').then(() => true, () => false)"))
    page.get_by_role("link", name="Conversations").click()
    expect(page.get_by_role("alert")).to_contain_text("The server does not answer.")
    with ui(variables, port) as address:
        expect(page.locator("h1")).to_have_text("This token does not work")
        page.context.new_page().goto(address)
        expect(page.locator(".rows .title")).to_have_text(["Fix the checkout page"])

        follow(page, "#/care")
        press(page, "Erase everything")
        page.get_by_label("to confirm").fill(variables["AFFECTGRAPH_USER"])
        confirm(page, "Erase everything")
        expect(page.locator("h1")).to_have_text("Start with your history")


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


def test_a_project_is_chosen_or_cleared(visit, memory):
    memory.observe("Fix the cart.", scenario="a", project="github.com/acme/shop")
    memory.observe("Fix the feed.", scenario="b", project="github.com/acme/blog")
    page = visit(memory, "conversation", id="a")
    for label, project in (("blog", "github.com/acme/blog"), ("No project", None)):
        press(page, "Correct")
        page.locator("#field-project").select_option(label=label)
        press(page, "Save")
        expect(page.locator(".aside").last).to_contain_text(project or label)
        assert memory.scenario("a").project == project
    memory.rederive()
    assert memory.scenario("a").project is None


def test_one_message_or_one_fact_is_erased_and_cancel_cannot_pretend_to_stop_it(visit, memory):
    memory.observe("Plan the trip to Oslo.", scenario="a", at=T)
    memory.observe("The locker code is somewhere in my diary.", scenario="a", at=later(minutes=1))
    memory.teach("I'm allergic to sesame.")
    page, held = visit(memory, "conversation", id="a"), []
    page.route("**/v1/forget?*", lambda route: held.append(route))
    press(page, "Erase this message")
    confirm(page, "Erase")
    expect(page.get_by_role("button", name="Cancel")).to_be_disabled()
    for _ in range(2):
        page.keyboard.press("Escape")
    expect(page.get_by_role("dialog")).to_be_visible()
    held[0].continue_()
    expect(page.locator(".message")).to_have_count(1)
    expect(page.locator("[data-here]")).to_contain_text("Oslo")
    assert [event.text for event in memory.scenario("a").events] == ["Plan the trip to Oslo."]

    visit(memory, "lessons", page)
    press(page, "Erase")
    confirm(page, "Erase")
    expect(page.get_by_text("No lessons yet.")).to_be_visible()
    assert memory.erasures(memory.user)[0].kind == "lesson"


def test_a_long_dialog_opens_at_its_question_and_shows_code_as_code(visit, new_page, memory):
    memory.observe("Look at `cart.py` with me. " * 20, scenario="a", at=T)
    page = visit(memory, "conversation", new_page(viewport={"width": 380, "height": 300}), id="a")
    press(page, "Erase this message")
    dialog = page.get_by_role("dialog")
    expect(dialog.get_by_role("heading")).to_be_in_viewport(ratio=1)
    expect(dialog.get_by_role("button", name="Cancel")).not_to_be_in_viewport()
    expect(dialog.locator("code").first).to_have_text("cart.py")
    expect(page.locator("h1")).not_to_contain_text("`")


def test_a_dropped_folder_is_imported_and_a_missing_option_has_a_field(visit, memory, tmp_path):
    write(tmp_path / "old/deep/talk.jsonl", conversation("deep", "u:Water the plants"))
    (tmp_path / "old/chat.csv").write_text("role,Wording\nuser,Book a seat to Leeds", "utf-8")
    page = visit(memory, "import")
    box, browser = page.locator(".drop").bounding_box(), page.context.new_cdp_session(page)
    data = {"items": [], "files": [str(tmp_path / "old")], "dragOperationsMask": 1}
    for step in ("dragEnter", "dragOver", "drop"):
        where = {"x": box["x"] + 9, "y": box["y"] + 9}
        browser.send("Input.dispatchDragEvent", {"type": step, "data": data, **where})
    expect(page.get_by_text("New: 1 conversation and 1 event.")).to_be_visible()
    expect(page.locator(".problem")).to_contain_text("“Columns”")
    expect(page.get_by_label("Encoding")).to_be_visible()
    page.get_by_label("Columns").fill("text=Wording")
    press(page, "Try again with the options below")
    until(lambda: len(memory.scenarios()) == 2)
    assert "Book a seat to Leeds" in [event.text for event in events(memory)]


def test_a_bulk_archive_names_what_it_moves(visit, memory):
    memory.observe("Book a table for Friday", scenario="old", at=later(days=-900))
    memory.observe("Water the plants", scenario="new")
    page = visit(memory, "care")
    press(page, "Archive what is cold")
    expect(page.get_by_role("dialog").locator(".title")).to_have_text(["Book a table for Friday"])
    confirm(page, "Archive")
    expect(page.locator(".figures")).to_contain_text("Archived1")
    visit(memory, "search", page, q="Book a table for Friday")
    expect(page.get_by_text("1 archived conversation was not searched.")).to_be_visible()
    page.get_by_role("link", name="Search the archive too").click()
    expect(page.locator(".hit .title").first).to_have_text("Book a table for Friday")
