// Draw the view that the address names, and say what to do when that fails.

import { go, link, place, refresh, remember } from "./address.js";
import { Refusal, access, call, isUp, keepToken, may, projects, token } from "./api.js";
import { plotly } from "./charts.js";
import { byId, fill, folds, h } from "./dom.js";
import { button } from "./forms.js";
import { watchJobs } from "./jobs.js";
import { heading } from "./parts.js";
import { applyPreferences, drawShell, opensMemory, redrawCharts, signOut } from "./shell.js";
import { care } from "./views/care.js";
import { conversation } from "./views/conversation.js";
import { conversationList } from "./views/conversations.js";
import { importing } from "./views/import.js";
import { lessons } from "./views/lessons.js";
import { overview } from "./views/overview.js";
import { frontDoor, review } from "./views/review.js";
import { search } from "./views/search.js";
import { signIn } from "./views/sign_in.js";
import { thread, threads } from "./views/threads.js";
import { trust } from "./views/trust.js";
import { users } from "./views/users.js";
import { t } from "./words.js";

const VIEWS = new Map(
  Object.entries({
    overview,
    review,
    search,
    conversation,
    threads,
    thread,
    trust,
    lessons,
    care,
    users,
    conversations: conversationList,
    import: importing,
  }),
);
const CHARTED = ["threads", "thread", "trust"];
const OUTAGES = [0, 502, 503, 504];
const PATIENCE = 5000;

let latest = 0; // a slow answer must not overwrite a later one
let checkedToken, shown;

/** `affectgraph ui` hands over its token in the address. It must not stay in the history. */
function takeToken() {
  const given = new URLSearchParams(location.hash.slice(1));
  if (!given.has("token")) return;
  keepToken(given.get("token"), true);
  history.replaceState(null, "", link("", { user: given.get("user") }));
}

async function content({ view, given }) {
  if (!token()) throw new Refusal(401, "");
  if (checkedToken !== token()) {
    Object.assign(access, await call("explorer/access"));
    checkedToken = token();
  }
  if (access.bound && given.user && given.user !== access.user) {
    history.replaceState(null, "", "#/"); // the address was another token's
    return content(place());
  }
  if (!opensMemory() && may("operate")) return users(given);
  if (!view) history.replaceState(null, "", link((view = await frontDoor())));
  if (!VIEWS.has(view)) throw new Refusal(404, t("There is no such page."));
  const [known] = await Promise.all([call("projects"), watchJobs()]);
  projects.splice(0, Infinity, ...known.map(({ name }) => name));
  folds.clear();
  return VIEWS.get(view)(given);
}

function failure(error) {
  if (error.status === 401) {
    [checkedToken, access.scopes] = [undefined, []];
    return signIn(Boolean(token()));
  }
  if (!(error instanceof Refusal)) reportError(error);
  return [
    heading(error.status === 404 ? t("Not found") : t("This could not be shown"), error.message),
    h(
      ".actions",
      button(t("Try again"), refresh),
      h("a.button", { href: link("overview") }, t("Go to the overview")),
      error.status === 403 && button(t("Sign out"), signOut),
    ),
  ];
}

/** What is on the page stays readable meanwhile, with the filters that it was drawn for. */
async function waitOut(error, turn) {
  for (const form of document.querySelectorAll("form.filters")) form.reset();
  fill(
    byId("outage"),
    h(
      "b",
      error.status === 503 ? t("The database does not answer.") : t("The server does not answer."),
    ),
    h(
      "span",
      error.status === 503 ? error.message : t("If you stopped it, run affectgraph ui again."),
    ),
    h("span", t("This page will carry on when it is back.")),
  );
  if (!byId("side").hasChildNodes()) drawShell();
  do await new Promise((resolve) => setTimeout(resolve, 2000));
  while (turn === latest && !(await isUp()));
  if (turn === latest) refresh();
}

/** Back returns to where the reader was. A change within a view keeps the focus and the scroll. */
function settle(moved, focused, scrolled) {
  const { y, anchor, top } = history.state ?? {};
  const target = byId("page").querySelector("[data-here]");
  const hold = (node, offset, frames = 3) => {
    scrollBy(0, node.getBoundingClientRect().top - offset);
    // The messages around it take their true heights only as they come into view.
    if (frames && node.isConnected) requestAnimationFrame(() => hold(node, offset, frames - 1));
  };
  if (byId(anchor)) hold(byId(anchor), top);
  else if (y === undefined && target) hold(target, innerHeight / 4);
  else scrollTo(0, y ?? (moved ? 0 : scrolled));
  const first = byId("page").querySelector("[autofocus]") ?? target ?? byId("view");
  (byId(focused) ?? first).focus({ preventScroll: true });
}

async function draw() {
  takeToken();
  const [turn, here] = [++latest, place()];
  byId("page").ariaBusy = "true";
  if (CHARTED.includes(here.view)) plotly().catch(() => {}); // while the data is on its way
  const slow = () => turn === latest && fill(byId("outage"), t("Still waiting for the server…"));
  const timer = setTimeout(slow, PATIENCE);
  const made = await content(here).catch((error) => error);
  clearTimeout(timer);
  if (turn !== latest) return;
  byId("page").ariaBusy = null;
  if (OUTAGES.includes(made.status)) return waitOut(made, turn);
  const [focused, scrolled] = [document.activeElement.id, scrollY];
  const key = [here.view, here.given.id, here.given.page, here.given.user].join(" ");
  fill(byId("outage"));
  fill(byId("page"), made instanceof Error ? failure(made) : made);
  drawShell();
  // A title is the user's own words, and the browser's history would keep it after an erasure.
  document.title = [document.querySelector("nav [aria-current]")?.text, "affectgraph"]
    .filter(Boolean)
    .join(" · ");
  settle(key !== shown, focused !== "view" && focused, scrolled);
  shown = key;
  byId("page").dataset.shown = location.hash;
}

function notePosition() {
  if (byId("page").ariaBusy) return;
  const page = byId("page").getBoundingClientRect();
  const anchor = document
    .elementFromPoint(page.left + page.width / 3, innerHeight / 3)
    ?.closest("[data-anchor]");
  remember({ y: scrollY, anchor: anchor?.id, top: anchor?.getBoundingClientRect().top });
}

history.scrollRestoration = "manual";
addEventListener("scrollend", notePosition);
addEventListener("hashchange", () => {
  document.querySelector("dialog")?.close();
  draw();
});
addEventListener("refresh", draw);
addEventListener("storage", ({ key }) => key === "token" && refresh());
addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target.closest("input, textarea, select, dialog")) return;
  event.preventDefault();
  go(link("search"));
});
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", redrawCharts);
applyPreferences();
draw();
