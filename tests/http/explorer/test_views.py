"""Reading the memory. These tests share one history, and leave it as it is."""

import json
import re
from datetime import UTC, datetime, timedelta
from importlib.resources import files
from pathlib import Path

import pytest
from playwright.sync_api import expect

from affectgraph.http.tokens import issue
from affectgraph.model.events import LABELS
from tests.helpers import CORRECTIONS, T, conversation, correct_three_times, later, write
from tests.http.explorer.pages import follow, press, serious_faults

HOSTILE = "<img src=x onerror='window.hacked=1'><a href='x'>y"
LONG = "\n".join(f"Step {number} of the plan." for number in range(80))
PRINTER = (
    "u:The printer driver crashes on every job",
    f"a:{LONG}",
    "e:segfault in spooler",
    "t:spooler restarted",
    'a:I have fixed it. Run:\n```sh title="x"\nlpstat -p\n```\n| Test |\n| - |\n| `a \\|\\| b` |',
    f"u:The printer is broken again, I'm furious\n{HOSTILE}",
    *["a:Patched it.", f"u:{CORRECTIONS[2]}"] * 8,
    "u:Always run the tests before you commit.",
    f"a:**{HOSTILE}** `<script>window.hacked=1</script>` ![](/a) [is](x) the last reply",
)


@pytest.fixture(scope="module")
def history(new_memory, tmp_path_factory):
    memory = new_memory()
    talks = [
        conversation("printer", *PRINTER),
        conversation("again", "u:The printer driver crashes on every job again", at=later(days=1)),
        conversation("table", "u:Book a table for Friday", "a:Booked.", at=later(days=2)),
    ]
    memory.import_files(write(tmp_path_factory.mktemp("history") / "talks.jsonl", *talks))
    memory.correct("printer", domain="coding", project=HOSTILE)
    memory.correct("table", title=HOSTILE, domain=HOSTILE)
    memory.link("printer", "again", valence=-0.8, weight=0.9, at=later(days=1))
    memory.teach(f"Never write {HOSTILE}")
    return memory


@pytest.mark.parametrize(
    "device",
    [
        {"color_scheme": "light"},
        {"color_scheme": "dark", "viewport": {"width": 360, "height": 740}, "locale": "zh-CN"},
    ],
    ids=["wide, light, English", "phone, dark, Chinese"],
)
def test_every_view_fits_passes_axe_and_shows_hostile_text_as_text(
    visit, new_page, history, device
):
    views = {
        "overview": {},
        "review": {},
        "search": {"q": "when I was furious about the printer"},
        "conversations": {},
        "conversation": {"id": "printer"},
        "threads": {},
        "thread": {"id": "printer"},
        "trust": {},
        "lessons": {},
        "care": {},
        "import": {},
    }
    page = new_page(**device)
    for view, values in views.items():
        visit(history, view, page, **values)
        assert serious_faults(page) == [], view
        for link in page.locator("nav a").all():
            expect(link).to_be_in_viewport(ratio=1)
        expect(page.get_by_text(history.user)).to_be_in_viewport()
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), view
        assert page.locator("#page img, #page script, #page a[href=x]").count() == 0, view
        if view not in ("review", "thread", "care", "import"):
            expect(page.locator("#page")).to_contain_text("<a href='x'>y")
    is_dark = page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(19, 20, 25)"
    assert is_dark == (device["color_scheme"] == "dark")
    expect(page.locator("h1")).to_have_text("导入" if "locale" in device else "Import")


def test_all_text_has_its_chinese():
    folder = Path(str(files("affectgraph.http") / "explorer"))
    chinese = json.loads((folder / "zh.json").read_text("utf-8"))
    code = "".join(path.read_text("utf-8") for path in folder.rglob("*.js"))
    used = {*re.findall(r'\bt\(\s*"([^"]+)"', code), *LABELS}
    assert len(used) > 200
    assert used - chinese.keys() == set()
    for english in used:
        assert set(re.findall(r"{\w+}", english)) == set(re.findall(r"{\w+}", chinese[english]))


def test_the_overview_leads_to_what_it_quotes(visit, history):
    page = visit(history, "overview")
    expect(page.locator(".figures")).to_contain_text("Conversations3Went well0Went badly2")
    expect(page.locator("section", has_text="Top lessons")).to_contain_text("run the tests")
    quote = page.locator("section", has_text="Left hanging").locator(".quote").last
    said = quote.inner_text()[:25]
    quote.click()
    expect(page.locator("[data-here]")).to_contain_text(said)
    expect(page.locator("[data-here]")).to_be_in_viewport()


def test_search_by_keyboard_then_back_and_reload_keep_the_place(visit, history):
    page = visit(history, "care")
    page.keyboard.press("/")
    expect(page.get_by_label("Query")).to_be_focused()
    page.keyboard.type("when I was angry about the printer\n")
    expect(page.locator(".understood")).to_contain_text("Feeling: anger")
    expect(page.locator(".hit .path").first).to_contain_text("frustration")
    page.locator(".hit .quote", has_text="furious").press("Enter")
    expect(page.locator("[data-here]")).to_be_focused()
    page.reload()
    expect(page.locator("[data-here]")).to_contain_text("furious")
    expect(page.locator("[data-here]")).to_be_in_viewport()
    page.go_back()
    expect(page.get_by_label("Query")).to_have_value("when I was angry about the printer")
    page.get_by_label("Until").fill("2020-01-01")
    expect(page.get_by_role("heading", name="Nothing fits")).to_be_visible()

    visit(history, "search", page, q="planting tomatoes in the garden")
    page.get_by_role("link", name="Show the nearest anyway").click()
    expect(page.get_by_text("None of these is a sure match.")).to_be_visible()


def test_a_conversation_is_whole(visit, history):
    page = visit(history, "conversation", id="printer")
    expect(page.locator(".message")).to_have_count(len(PRINTER) - 2)
    expect(page.locator(".message").last).to_contain_text(f"{HOSTILE} <script>")
    expect(page.locator(".message pre")).to_have_text("lpstat -p")
    expect(page.locator(".message td")).to_have_text(["a || b"])
    long = page.locator(".prose", has_text="Step 79")
    page.get_by_role("button", name="Show all").click()
    assert long.evaluate("node => node.scrollHeight <= node.clientHeight")
    expect(page.get_by_text("segfault in spooler")).to_have_count(0)
    page.get_by_text("2 tool calls").click()
    expect(page.locator(".call")).to_contain_text(["segfault in spooler", "spooler restarted"])


def test_an_edge_is_easy_to_hit_and_gives_its_reason(visit, history):
    page = visit(history, "threads")
    page.locator("section", has_text="1 thread").get_by_role("link").click()
    expect(page.locator(".story > li")).to_have_count(2)
    page.locator(".chart[data-drawn]").wait_for()
    page.locator(".chart").scroll_into_view_if_needed()
    box = page.locator(".chart .trace").nth(-2).locator(".point").last.bounding_box()
    page.mouse.move(box["x"] - 8, box["y"] + 12)
    expect(page.locator(".hovertext")).to_be_visible()
    page.mouse.click(box["x"] - 8, box["y"] + 12)
    expect(page.locator(".picked .quote")).to_have_count(2)
    picked = page.locator(".picked").inner_text()
    page.reload()
    expect(page.locator(".picked")).to_have_text(picked, use_inner_text=True)
    expect(page.locator(".story .edge .quote")).to_contain_text(["printer driver"] * 2)


def test_an_edge_to_what_came_next_says_so_once_and_names_both_ends(visit, memory):
    memory.observe("Book a table", scenario="b", at=correct_three_times(memory, "a"))
    page = visit(memory, "thread", id="b", pick="a b transition")
    expect(page.locator(".picked .reason")).to_have_text("Came next")
    expect(page.locator(".picked .said")).to_have_text([memory.scenario(id).title for id in "ab"])


def test_trust_has_causes_after_they_have_faded_and_shows_their_spread(visit, history):
    why = history.why(domain="coding")
    assert not why.causes
    assert why.earlier[0].moved["trust"] < -0.02
    page = visit(history, "trust", domain="coding")
    expect(page.get_by_role("link", name="See 1 left unresolved")).to_be_visible()
    page.get_by_text("How it spread").first.click()
    expect(page.locator(".spread")).to_contain_text("This conversation → coding")
    expect(page.get_by_text("trust rests at")).to_be_visible()
    expect(page.locator("section", has_text="Causes").locator(".title").first).to_contain_text(
        "printer"
    )
    page.locator(".quote").first.click()
    expect(page.locator("[data-here]")).to_have_id(f"event-{why.earlier[0].event_id}")
    page.go_back()
    expect(page.locator(".spread")).to_be_visible()


@pytest.mark.parametrize("width", [360, 1200])
def test_a_full_meter_reads_on_one_line(visit, new_page, history, width):
    page = new_page(viewport={"width": width, "height": 800})
    visit(history, "trust", page, domain="coding").get_by_text("How it spread").first.click()
    expect(page.locator(".spread .meter").first).to_be_visible()
    lines = page.locator(".meter b").evaluate_all(
        """all => all.map((one) => {
            one.textContent = "100%";
            const range = new Range();
            range.selectNodeContents(one);
            return one.scrollWidth > one.clientWidth ? "cut" : range.getClientRects().length;
        })"""
    )
    assert set(lines) == {1}


def test_with_no_token_or_an_old_one_the_page_says_what_to_do(new_page, address, master, history):
    page = new_page()
    page.goto(f"{address}/#/conversation?id=table")
    expect(page.get_by_text("affectgraph token --user NAME")).to_be_visible()
    assert serious_faults(page) == []
    for token, heading in (
        ("old “token”", "This token does not work"),
        (issue(master, history.user, ["read"]), HOSTILE),
    ):
        page.get_by_label("Token").fill(token)
        page.keyboard.press("Enter")
        expect(page.locator("h1")).to_have_text(heading)
        is_refused = heading != HOSTILE
        expect(page.get_by_text("Check that you copied all of it")).to_have_count(int(is_refused))
    expect(page.get_by_role("button", name=re.compile("Erase|Correct|Pin"))).to_have_count(0)
    for view in ("#/trust", "#/lessons"):
        follow(page, view)
        expect(page.get_by_text("Teach a lesson")).to_have_count(0)
    page.goto(f"{address}/#/conversation?id=gone")
    expect(page.locator("h1")).to_have_text("Not found")
    assert serious_faults(page) == []


def test_an_operator_opens_a_user_and_hands_the_page_to_another(visit, memory, history, master):
    memory.observe("I want to cancel my account. Let me speak to a human.", scenario="leaving")
    page = visit(None, "users", scopes=["read", "operate"], sign="asked_for_person", order="recent")
    page.locator(".standing", has_text=memory.user).locator(".quote").first.click()
    expect(page.locator("[data-here]")).to_contain_text("cancel my account")
    expect(page.get_by_text(f"Memory of {memory.user}")).to_be_visible()
    press(page, "Sign out")
    page.get_by_label("Token").fill(issue(master, history.user, ["read"]))
    page.keyboard.press("Enter")
    expect(page.get_by_text(f"Memory of {history.user}")).to_be_visible()


def test_all_of_a_users_signs_can_be_reached(visit, memory):
    now = datetime.now(UTC)
    for day in range(5):
        said = f"Cancel my account, number {day}. Let me speak to a human."
        memory.observe(said, scenario=f"c{day}", at=now - timedelta(days=5 - day))
    memory.observe("Hello", scenario="latest")
    page = visit(None, "users", scopes=["read", "operate"], order="recent")
    own = page.locator(".standing", has_text=memory.user)
    own.locator("summary").click()
    signs = {(sign.scenario_id, sign.quote) for sign in memory.standing().signs}
    assert len(signs) >= 5
    expect(own.locator(".quote")).to_have_count(len(signs))
    assert serious_faults(page) == []


@pytest.mark.parametrize(
    ("lowest", "in_ops"), [("coding", "spread from coding"), ("general", "Nothing has moved it.")]
)
def test_trust_opens_at_the_lowest_domain_and_says_whose_causes_it_shows(
    visit, memory, lowest, in_ops
):
    for name, domain in (("a", "scheduling"), ("b", "scheduling"), ("d", "ops")):
        memory.observe("Hello", scenario=name, domain=domain, at=T)
    memory.open_scenario("c", domain=lowest, at=datetime.now(UTC) - timedelta(minutes=3))
    correct_three_times(memory, "c", datetime.now(UTC) - timedelta(minutes=3))
    page = visit(memory, "trust")
    expect(page.locator(".tab[aria-current]")).to_contain_text(lowest)
    expect(page.locator("section", has_text="Causes")).to_contain_text(CORRECTIONS[2])
    expect(page.get_by_text("Nothing needs repair now.")).to_have_count(0)
    ticks = page.locator(".ytick").all_text_contents()
    assert len(set(ticks)) == len(ticks) > 2
    visit(memory, "trust", page, domain="ops")
    expect(page.get_by_text(in_ops).first).to_be_visible()


def test_with_no_server_nothing_false_is_on_the_screen(visit, history):
    page = visit(history, "overview", period="all")
    page.route(re.compile("/v1/|/health"), lambda route: route.abort())
    page.get_by_label("Period").select_option("7")
    expect(page.get_by_role("alert")).to_contain_text("The server does not answer.")
    expect(page.get_by_label("Period")).to_have_value("all")
    assert serious_faults(page) == []
    page.get_by_label("Theme").select_option("dark")
    expect(page.locator("body")).to_have_css("background-color", "rgb(19, 20, 25)")
    page.get_by_label("Language").select_option("zh")
    expect(page.get_by_role("status")).to_contain_text("once the server is back")
    page.clock.install()
    held = []
    page.route(re.compile("/v1/"), lambda route: held.append(route))
    page.get_by_role("link", name="Care").click()
    expect(page.locator("#page")).to_have_attribute("aria-busy", "true")
    page.clock.fast_forward(6000)
    expect(page.get_by_role("alert")).to_contain_text("Still waiting")
