// What a person can do to one conversation: correct, pin, archive, restore and erase it.

import { go, link, note, refresh } from "../address.js";
import { call, may } from "../api.js";
import { h } from "../dom.js";
import { ask, button, field, input, projectField, select } from "../forms.js";
import { watchJobs } from "../jobs.js";
import { excerpt, withCode } from "../parts.js";
import {
  BAD_FEELINGS,
  ENDINGS,
  GOOD_FEELINGS,
  shorten,
  t,
  titleOf,
  toneOf,
  told,
} from "../words.js";

export function correctFeeling(event, current) {
  const choice = (label) =>
    h(
      `label.chip.${toneOf(label)}`,
      h("input", { type: "radio", name: "label", value: label, checked: label === current }),
      t(label),
    );
  ask({
    title: t("How did you feel here?"),
    content: [
      excerpt(shorten(event.text, 240)),
      h(
        ".choices",
        { role: "radiogroup", "aria-label": t("Feeling") },
        ["neutral", ...GOOD_FEELINGS, ...BAD_FEELINGS].map(choice),
      ),
    ],
    yes: t("Correct"),
    work: ({ label }) =>
      call("explorer/correct", {
        scenario: event.scenario_id,
        changes: { event: event.id, label },
      }),
    then: watchJobs,
  });
}

function edit(scenario) {
  const text = (name) => input(name, scenario[name], { required: Boolean(scenario[name]) });
  ask({
    title: t("Correct the details"),
    content: [
      field(t("Title"), text("title")),
      field(t("Ending"), select("ending", scenario.ending, Object.entries(ENDINGS))),
      field(t("Domain"), text("domain")),
      projectField(scenario.project, t("No project")),
      field(t("Or a new project"), input("new", "")),
    ],
    yes: t("Save"),
    work: async ({ new: named, ...values }) => {
      const changes = Object.entries({ ...values, project: named.trim() || values.project }).filter(
        ([name, value]) => value !== (scenario[name] ?? ""),
      );
      if (changes.length)
        await call("explorer/correct", {
          scenario: scenario.id,
          changes: Object.fromEntries(changes),
        });
    },
    then: watchJobs,
  });
}

async function archive({ id }) {
  const { kept } = await call("archive", { scenarios: [id] });
  if (Object.hasOwn(kept, id))
    return t("It was not archived: {reason}.", { reason: told(kept[id]) });
  refresh();
  return t("Archived. It can be restored whole.");
}

/** Say which lessons go with a conversation, or with one `event` of it, and which stay. */
async function lessonsAtStake(scenario, event) {
  const isHere = (item) => item.scenario_id === scenario && (!event || item.event_id === event);
  const isItsOwn = ({ taught, conversations, evidence }) =>
    !taught && conversations === 1 && evidence.every(isHere);
  const lessons = (await call("lessons", { limit: 100_000 })).filter(isItsOwn);
  const [copied, reworded] = await call("explorer/edits", { scenario, event });
  const named = lessons.filter(({ status }) => status !== "suggested").map(({ text }) => text);
  const n = lessons.length - named.length;
  return [
    [
      [...named, ...copied].map((text) => h("li", withCode(t("The lesson “{text}”", { text })))),
      n && h("li", t("{n} suggested lesson|{n} suggested lessons", { n })),
    ],
    reworded.map((text) => h("p", t("“{text}” stays, as you wrote its words.", { text }))),
  ];
}

/** The reader is then left at the event `before` it. */
export async function eraseMessage({ id: event, scenario_id: scenario, text }, before) {
  const [going, staying] = await lessonsAtStake(scenario, event);
  ask({
    title: t("Erase this message?"),
    content: [
      excerpt(shorten(text, 400)),
      h("p", t("This cannot be undone. What goes:")),
      h("ul", h("li", t("The message, and all that was worked out from it")), going),
      staying,
    ],
    yes: t("Erase"),
    danger: true,
    work: () => call("forget", { scenario, event }).then(() => t("Erased.")),
    then: () => {
      note({ event: before?.id, topic: null, at: null });
      refresh();
    },
  });
}

async function erase(scenario) {
  const { id, events, emotions, edges } = scenario;
  const [going, staying] = await lessonsAtStake(id);
  const calls = events.filter(({ role }) => role === "tool").length;
  const messages = events.filter(({ kind, role }) => kind === "message" && role !== "tool").length;
  ask({
    title: t("Erase this conversation?"),
    content: [
      excerpt(titleOf(scenario)),
      h("p", t("This cannot be undone. What goes:")),
      h(
        "ul",
        h("li", t("{n} message|{n} messages", { n: messages })),
        calls && h("li", t("{n} tool call|{n} tool calls", { n: calls })),
        emotions.length &&
          h(
            "li",
            t("{n} feeling, and its effect on trust|{n} feelings, and their effect on trust", {
              n: emotions.length,
            }),
          ),
        edges.length &&
          h(
            "li",
            t("{n} edge to another conversation|{n} edges to other conversations", {
              n: edges.length,
            }),
          ),
        going,
      ),
      staying,
      h(
        "p",
        t(
          "Transcripts, exports and backups on your disk are not touched. Later imports leave it out.",
        ),
      ),
    ],
    yes: t("Erase"),
    danger: true,
    work: () => call("forget", { scenario: id }).then(() => t("Erased.")),
    then: () => go(link("conversations")),
  });
}

export function actions(scenario) {
  const { id, pinned, cold } = scenario;
  return [
    may("write") && [
      button(t("Correct"), () => edit(scenario)),
      button(pinned ? t("Unpin") : t("Pin"), () =>
        call("pin", { scenario: id, pinned: !pinned }).then(refresh),
      ),
      cold
        ? button(t("Restore"), () => call("restore", { scenario: id }).then(refresh))
        : button(t("Archive"), () => archive(scenario)),
    ],
    may("erase") && button(t("Erase"), () => erase(scenario), "button.warning"),
  ];
}
