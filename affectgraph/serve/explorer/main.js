// The page's state: what is listed, and which scenario is open.

import * as charts from "./charts.js";
import { $, ENDINGS, clock, day, element, feeling, path, shorten } from "./dom.js";

const EVENTS_AT_ONCE = 150;
const given = new URLSearchParams(location.hash.slice(1));
for (const name of ["token", "user"]) if (given.has(name)) sessionStorage.setItem(name, given.get(name));
history.replaceState(null, "", location.pathname);

let trustHistory = {};
let refresh = () => browse(null);
// A slow answer must not overwrite a later one.
const latest = { list: 0, detail: 0 };

async function call(name, body = {}) {
  const user = sessionStorage.getItem("user");
  const response = await fetch(`v1/${name}${user ? `?user=${encodeURIComponent(user)}` : ""}`, {
    method: "POST",
    headers: { "Content-Type": "application/json", Authorization: `Bearer ${sessionStorage.getItem("token")}` },
    body: JSON.stringify(body),
  });
  $("sign-in").hidden = response.status !== 401;
  const result = await response.json();
  if (!response.ok) throw new Error(response.status === 401 ? "This page needs a token." : result.detail);
  return result;
}

const guarded = (action) => async (...values) => {
  values[0]?.preventDefault?.();
  $("problem").hidden = true;
  try {
    await action(...values);
  } catch (error) {
    $("problem").textContent = error.message;
    $("problem").hidden = false;
  }
};

function card(id, title, facts, hit) {
  const quotes = (hit?.evidence ?? []).filter((item, i) => item.role === "user" || !i).slice(0, 2);
  const button = element("button", "card",
    element("strong", "", shorten(title || id, 90)),
    element("span", "meta", facts.filter(Boolean).join(" · ")),
    hit?.path.length && path(hit.path),
    quotes.map((item) => element("span", "quote", shorten(item.quote, 130))));
  button.dataset.id = id;
  button.onclick = guarded(() => open(id, hit));
  return element("li", "", button);
}

function list(status, cards) {
  $("status").textContent = status;
  $("list").replaceChildren(...cards);
}

async function browse(cold) {
  refresh = () => browse(cold);
  const turn = ++latest.list;
  const [found, stats] = await Promise.all([call("scenarios", { limit: 100, cold }), call("stats")]);
  if (turn !== latest.list) return [];
  const total = stats.cold_scenarios + (cold ? 0 : stats.hot_scenarios);
  const empty = cold ? "Nothing is in cold storage." : "No scenarios yet. Run: affectgraph import";
  list(total ? `The latest ${found.length} of ${total.toLocaleString()}${cold ? " cold" : ""} scenarios` : empty,
    found.map((s) => card(s.id, s.title, [day(s.last_at), s.domain, ENDINGS[s.ending], s.cold && "cold"])));
  return found;
}

async function search(query) {
  refresh = () => search(query);
  const turn = ++latest.list;
  $("status").textContent = "Recalling…";
  const [intent, hits] = await Promise.all([call("understand", { query }), call("recall", { query, limit: 8, cold: true })]);
  if (turn !== latest.list) return [];
  const parts = [intent.arc.length && `feeling: ${intent.arc.map((stage) => stage.join("/")).join(" → ")}`,
    intent.avoid.length && `not: ${intent.avoid.join(", ")}`, intent.topic && `topic: ${shorten(intent.topic, 60)}`,
    intent.since && `from ${day(intent.since)}`, intent.until && `before ${day(intent.until)}`, intent.order];
  list(`${hits.length ? "" : "Nothing fits. "}Understood as ${parts.filter(Boolean).join("; ") || "the most recent"}`,
    hits.map((h) => card(h.scenario_id, h.title, [day(h.at), ENDINGS[h.ending], `score ${h.score.toFixed(2)}`, h.cold && "cold"], h)));
  return hits;
}

function about(section, hit) {
  const restore = section.cold && element("button", "primary", "Restore from cold storage");
  if (restore) restore.onclick = guarded(async () => {
    await call("restore", { scenario: section.id });
    await refresh();
    await open(section.id, hit);
  });
  const facts = [day(section.opened_at), `${section.type} in ${section.domain}`, ENDINGS[section.ending],
    hit?.present, `${section.events.length} events`, section.id];
  $("about").replaceChildren(element("div", "", restore, element("h2", "", section.title || section.id),
    element("p", "meta", facts.filter(Boolean).join(" · ")),
    hit?.gap && element("p", "", element("strong", "", "Expected "), hit.gap.expected, ". ", element("strong", "", "Got "), `“${hit.gap.reality}”`)));
}

// Returns a function that scrolls to an event, drawing as many as that takes.
function transcript(section, hit) {
  const felt = Map.groupBy(section.emotions, (emotion) => emotion.event_id);
  const evidence = new Set(hit?.evidence.map((item) => item.event_id));
  const events = section.events.filter((e) => felt.has(e.id) || evidence.has(e.id) || e.is_error || !e.data.routine);
  const rows = element("ol"), more = element("button", "", "Show more");
  const extend = (count) => {
    rows.append(...events.slice(rows.children.length, count).map((e) => element("li", `event ${e.role ?? ""}${evidence.has(e.id) ? " evidence" : ""}`,
      element("span", "meta", `${e.role ?? e.kind}${e.is_error ? " failed" : ""}`, element("br"), clock(e.at)),
      element("span", "text", shorten(e.text || e.data.state || "", e.role === "user" ? 1200 : 400)),
      element("span", "", (felt.get(e.id) ?? []).map((emotion) => element("div", "", feeling(emotion)))))));
    more.hidden = rows.children.length >= events.length;
  };
  more.onclick = () => extend(rows.children.length + EVENTS_AT_ONCE);
  extend(EVENTS_AT_ONCE);
  $("transcript").replaceChildren(element("h3", "", "What was said"), rows, more);
  return (id) => {
    const index = events.findIndex((e) => e.id === id);
    extend(index + 20);
    rows.children[index]?.scrollIntoView({ block: "center", behavior: "smooth" });
  };
}

async function open(id, hit) {
  const turn = ++latest.detail;
  const [section, near] = await Promise.all([call("scenario", { scenario: id }), call("explorer/neighbourhood", { scenario: id })]);
  if (turn !== latest.detail) return;
  for (const button of document.querySelectorAll(".card")) button.setAttribute("aria-current", button.dataset.id === id);
  $("detail").hidden = $("transcript").hidden = false;
  $("panels").scrollTop = 0;
  about(section, hit);
  await charts.timeline(section, hit, transcript(section, hit));
  await charts.graph(near, id, hit, guarded((other) => open(other)));
  if (!$("trust-panel").hidden) await charts.trust(trustHistory, hit?.at ?? section.opened_at);
}

async function start() {
  const [newest] = await browse(null);
  if (!newest) return;
  trustHistory = await call("explorer/trust_history", { now: newest.last_at });
  $("trust-panel").hidden = !Object.keys(trustHistory).length;
  await (latest.detail ? charts.trust(trustHistory) : open(newest.id));
}

$("search").onsubmit = guarded(async () => {
  const [first] = await search($("query").value);
  if (first) await open(first.scenario_id, first);
});
$("recent").onclick = guarded(() => browse(null));
$("cold").onclick = guarded(() => browse(true));
$("sign-in").onsubmit = guarded(() => {
  sessionStorage.setItem("token", $("token").value.trim());
  return start();
});
guarded(start)();
