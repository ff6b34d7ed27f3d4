// What waits for the user's word: suggested lessons, conflicts with a team's rules, and checks.

import { changed, go, into, place, refresh } from "../address.js";
import { call, may } from "../api.js";
import { folded, h } from "../dom.js";
import { ask, button, field } from "../forms.js";
import * as parts from "../parts.js";
import { shorten, shortenStart, t } from "../words.js";
import { lessonFacts, write } from "./lessons.js";
import { reflectButton } from "./story.js";

const SHOWN_STOPS = 10;
const BOLD = /(?<!\S)\*\*(\S[^*\n]*)\*\*/g;
let decided; // what the last decision was and where it was made, while it can be undone

// Elsewhere its lesson may be erased, or another user's memory opened.
addEventListener("hashchange", () => place().view === "review" || (decided = null));

/** The view that the page opens at. */
export async function frontDoor() {
  if (!may("write")) return "overview";
  const { suggested, conflicts } = await call("explorer/review");
  return suggested.length + conflicts.length ? "review" : "overview";
}

async function decide(lesson, said, choice) {
  await call("explorer/decide", { id: lesson.id, ...choice });
  decided = { text: `${said} ${shorten(choice.text ?? lesson.text, 80)}`, address: location.hash };
  refresh();
}

async function undo() {
  const { address } = decided;
  decided = null;
  await call("explorer/undo").finally(() => go(address));
}

/** A button that its key presses too. */
function keyed(key, text, work, classes) {
  const node = button(
    [text, h("kbd", { "aria-hidden": "true" }, key.toUpperCase())],
    work,
    classes,
  );
  node.setAttribute("aria-keyshortcuts", key);
  return node;
}

addEventListener("keydown", (event) => {
  const isBusy = document.querySelector("dialog, #page[aria-busy], [aria-keyshortcuts][aria-busy]");
  const isPlain = !(event.ctrlKey || event.metaKey || event.altKey || event.repeat);
  if (isBusy || !isPlain || event.target.closest("input, textarea, select")) return;
  const pressed = document.querySelector(
    `[aria-keyshortcuts="${CSS.escape(event.key.toLowerCase())}"]`,
  );
  if (pressed) event.preventDefault();
  pressed?.click();
});

/** The end of a text, which may have been cut within a piece of code. */
const tail = (text, length) =>
  shortenStart(text, length).replace(/^…/, (cut, _, rest) =>
    rest.split(/`+/).length % 2 ? cut : `${cut}\``,
  );

/** The message that gave a lesson, between the end of the one before and the start of the next. */
async function turnsAround({ scenario_id: id, event_id: event, quote }) {
  const { events } = await call("scenario", { scenario: id });
  const said = events.filter(
    (one) => one.id === event || (one.kind === "message" && one.role !== "tool" && one.text),
  );
  const at = said.findIndex((one) => one.id === event);
  const wordsOf = (one) => {
    const text = one.text || one.target || "";
    if (one === said[at - 1]) return tail(text.replace(BOLD, "$1"), 300);
    if (one !== said[at]) return shorten(text.replace(BOLD, "$1"), 300);
    const from = text.indexOf(quote.slice(0, 30)) - 300;
    return shorten(text.length > 900 ? tail(text, text.length - from) : text, 900);
  };
  const turn = (one) =>
    h(
      `a.turn${one.id === event ? ".source" : ""}`,
      { href: into(id, { event: one.id }) },
      h("b", { user: t("You"), assistant: t("Agent") }[one.role] ?? t("Tool")),
      h("span", parts.withCode(wordsOf(one))),
    );
  return h(".turns", said.slice(Math.max(0, at - 1), at + 2).map(turn));
}

function reword(lesson) {
  ask({
    title: t("Edit the lesson"),
    content: field(
      t("Rule or fact"),
      h("textarea", { name: "text", rows: 3, required: true }, lesson.text),
    ),
    yes: t("Accept"),
    work: ({ text }) => decide(lesson, t("Accepted:"), { keep: true, text }),
    then: () => {},
  });
}

async function suggestion(suggested, skipped) {
  const at = skipped % suggested.length;
  const lesson = suggested[at];
  const source = lesson.evidence.findLast((item) => item.scenario_id);
  return parts.card(
    t("Suggested lesson {at} of {total}", { at: at + 1, total: suggested.length }),
    h("p.proposal", parts.withCode(lesson.text)),
    lessonFacts(lesson),
    may("write") &&
      h(
        ".actions",
        keyed(
          "a",
          t("Accept"),
          () => decide(lesson, t("Accepted:"), { keep: true }),
          "button.primary",
        ),
        keyed("r", t("Reword"), () => reword(lesson)),
        keyed("d", t("Drop"), () => decide(lesson, t("Dropped:"), { keep: false })),
        suggested.length > 1 && keyed("s", t("Skip"), () => go(changed({ skipped: at + 1 }))),
      ),
    source && (await turnsAround(source).catch(() => parts.evidence(source))),
  );
}

const conflict = ([lesson, line]) => [
  h("p.title", parts.withCode(lesson.text)),
  lessonFacts(lesson),
  parts.excerpt(t("The project's rules file says: {line}", { line })),
  may("write") &&
    h(
      ".actions",
      button(t("Drop mine"), () => decide(lesson, t("Dropped:"), { keep: false })),
      button(t("Edit"), () => write(lesson)),
    ),
];

async function replay({ id }) {
  const { check, calls, stopped, stops } = await call("replay_check", { id });
  const fields = Object.entries(check).filter(([, patterns]) => patterns.length);
  const turnOn = () =>
    call("set_check", { id, check })
      .then(refresh)
      .then(() => t("The check is on."));
  return h(
    ".stack",
    parts.facts(
      fields.map(([name, patterns]) => h("span", `${name}: `, h("code", patterns.join(", ")))),
    ),
    h("p", t("It would have stopped {stopped} of {calls} past calls.", { stopped, calls })),
    stops.slice(0, SHOWN_STOPS).map((item) => parts.evidence(item)),
    stops.length > SHOWN_STOPS &&
      folded("more", t("{n} more", { n: stops.length - SHOWN_STOPS }), () =>
        stops.slice(SHOWN_STOPS).map((item) => parts.evidence(item)),
      ),
    may("write") && h(".actions", button(t("Turn it on"), turnOn, "button.primary")),
  );
}

const checkable = (lesson) => [
  h("p.title", parts.withCode(lesson.text)),
  lessonFacts(lesson),
  folded("more", t("Replay it on the history"), () =>
    replay(lesson).catch((error) => h("p.problem", error.message)),
  ),
];

export async function review(given) {
  const waiting = await call("explorer/review");
  const { suggested, conflicts } = waiting;
  return [
    parts.heading(
      t("Review"),
      t("Agents are told a suggested lesson only once you accept it."),
      reflectButton(t("Write notes")),
    ),
    decided &&
      h(".notice.undo", h("span", parts.withCode(decided.text)), keyed("u", t("Undo"), undo)),
    suggested.length
      ? await suggestion(suggested, Math.max(0, parseInt(given.skipped) || 0))
      : parts.card(t("Suggested lessons"), parts.nothing(t("None waits."))),
    conflicts.length &&
      parts.card(t("Conflicts with the team's rules"), parts.rows(conflicts, conflict)),
    waiting.checkable.length &&
      parts.card(
        t("Rules that can be checked"),
        h(
          "p.lead",
          t(
            "A check stops a call that would break the rule. See first what it would have stopped.",
          ),
        ),
        parts.rows(waiting.checkable, checkable),
      ),
  ];
}
