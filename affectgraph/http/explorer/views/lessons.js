// The standing rules and lasting facts: their evidence, changing them, and what an agent is told.

import { call, may } from "../api.js";
import { fill, folded, h } from "../dom.js";
import { ask, button, field, filters, input, projectField } from "../forms.js";
import * as parts from "../parts.js";
import { day, t } from "../words.js";

const PAGE = 25;
let previewed = "";

export const lessonFacts = (lesson, ...more) =>
  parts.facts(
    lesson.kind === "fact" && h("span.chip.calm", t("Fact")),
    lesson.status === "suggested" && h("span.chip.calm", t("Suggested: agents are not told")),
    lesson.until && t("until {day}", { day: day(lesson.until) }),
    lesson.check && h("span.chip.calm", t("Checked before each call")),
    lesson.by_model && h("span.chip.calm", t("Only an agent has said so")),
    lesson.project ? parts.inProject(lesson.project) : t("Everywhere"),
    lesson.taught && t("taught by you"),
    lesson.conversations &&
      t("given in {n} conversation|given in {n} conversations", { n: lesson.conversations }),
    day(lesson.last_at),
    more,
  );

/** Teach a new lesson, or with `lesson` edit that one. */
export function write(lesson, chosen) {
  ask({
    title: lesson ? t("Edit the lesson") : t("Teach a lesson"),
    content: [
      field(
        t("Rule or fact"),
        h("textarea", { name: "text", rows: 3, required: true }, lesson?.text),
      ),
      projectField(lesson ? lesson.project : chosen, t("Everywhere"), "scope"),
    ],
    yes: t("Save"),
    work: async ({ text, scope }) => {
      await (lesson
        ? call("edit_lesson", { id: lesson.id, text, project: scope })
        : call("teach", { text, project: scope || null }));
      return t("Saved.");
    },
  });
}

function accept(lesson) {
  ask({
    title: t("Tell agents this?"),
    content: [parts.excerpt(lesson.text)],
    yes: t("Accept"),
    work: () => call("accept_lesson", { id: lesson.id }).then(() => t("Saved.")),
  });
}

export function drop(lesson) {
  ask({
    title: t("Drop this lesson?"),
    content: [
      parts.excerpt(lesson.text),
      h("p", t("Agents will no longer be told. It comes back only if you give it again.")),
    ],
    yes: t("Drop"),
    danger: true,
    work: () => call("drop_lesson", { id: lesson.id }).then(() => t("Dropped.")),
  });
}

function erase(lesson) {
  ask({
    title: t("Erase this for good?"),
    content: [
      parts.excerpt(lesson.text),
      h("p", t("This cannot be undone. The sentences in which you gave it go too:")),
      lesson.evidence.map((item) => parts.excerpt(item.quote)),
    ],
    yes: t("Erase"),
    danger: true,
    work: () => call("forget_lesson", { id: lesson.id }).then(() => t("Erased.")),
  });
}

function lessonRow(lesson, isOpen) {
  const quotes = () => lesson.evidence.toReversed().map((item) => parts.evidence(item));
  return h(
    ".lesson",
    { "data-here": isOpen, tabindex: -1 },
    h(
      "div",
      h("p.title", parts.withCode(lesson.text)),
      lessonFacts(
        lesson,
        lesson.replaces.map((text) => t("replaces “{text}”", { text })),
      ),
      lesson.evidence.length && folded("more", t("Evidence"), quotes, isOpen),
    ),
    may("write") &&
      h(
        ".actions",
        lesson.status === "suggested" && button(t("Accept"), () => accept(lesson)),
        button(t("Edit"), () => write(lesson)),
        button(t("Drop"), () => drop(lesson)),
        may("erase") && button(t("Erase"), () => erase(lesson), "button.warning"),
      ),
  );
}

/** The prompt stays out of the address, as it may be long or private. */
function preview(project) {
  const result = h("div", { "aria-live": "polite" });
  const show = async (text) =>
    fill(
      result,
      await call("explorer/preview", { text, project }).then(
        ({ prompt }) =>
          prompt ? h("pre.briefing", prompt) : parts.nothing(t("The agent would be told nothing.")),
        (error) => h("p.problem", error.message),
      ),
    );
  const submit = (event) => {
    event.preventDefault();
    show((previewed = new FormData(event.target).get("prompt")));
  };
  if (previewed) show(previewed);
  return parts.card(
    t("Preview the briefing"),
    h(
      "p.lead",
      project
        ? t("What an agent in this project is told before it answers.")
        : t("What an agent is told in any project. Choose one to add its own lessons."),
    ),
    h(
      "form.query",
      { onsubmit: submit },
      input("prompt", previewed, {
        "aria-label": t("Prompt"),
        placeholder: t("Add tests for the export"),
        required: true,
      }),
      h("button.button", t("Preview")),
    ),
    result,
  );
}

export async function lessons(given) {
  const { project, words = "" } = given;
  const all = await call("lessons", { project, limit: 100_000 });
  const found = all.filter(({ text }) => text.toLowerCase().includes(words.trim().toLowerCase()));
  const opened = Math.max(
    0,
    found.findIndex(({ id }) => id === given.open),
  );
  const offset = given.page ? parts.offsetOf(given.page, PAGE) : opened - (opened % PAGE);
  return [
    parts.heading(
      t("Lessons"),
      t("What you have told your agents, the best founded first."),
      may("write") && button(t("Teach a lesson"), () => write(null, project), "button.primary"),
    ),
    filters(
      projectField(project),
      field(t("Text holds"), input("words", words, { type: "search" })),
    ),
    preview(project),
    parts.card(
      t("{n} lesson|{n} lessons", { n: found.length }),
      parts.rows(
        found.slice(offset, offset + PAGE),
        (one) => lessonRow(one, one.id === given.open),
        words || project ? t("No lesson matches.") : t("No lessons yet."),
      ),
      parts.pager(offset, PAGE, found.length),
    ),
  ];
}
