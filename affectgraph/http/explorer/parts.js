// The pieces that several views are made of.

import { changed, into } from "./address.js";
import { projects } from "./api.js";
import { h } from "./dom.js";
import { ENDINGS, TONES, day, percent, projectName, t, titleOf, toneOf } from "./words.js";

export const heading = (title, lead, ...actions) =>
  h(
    ".heading",
    h("div", h("h1", withCode(title)), lead && h("p.lead", lead)),
    h(".actions", actions),
  );

export const card = (title, ...content) => h("section.card", h("h2", title), content);

export const nothing = (...content) => h("p.nothing", content);

export const rows = (items, row, otherwise) =>
  items.length
    ? h(
        "ul.rows",
        items.map((item) => h("li", row(item))),
      )
    : nothing(otherwise);

/** Short facts on one line. */
export const facts = (...items) =>
  h(
    ".facts",
    items
      .flat()
      .filter(Boolean)
      .map((item) => (item.nodeType ? item : h("span", item))),
  );

export const feeling = (label) => h(`span.chip.${toneOf(label)}`, t(label));

export function ending(name) {
  const tone = { resolved: "good", unresolved: "bad" }[name] ?? "calm";
  return name !== "smooth" && h(`span.chip.outline.${tone}`, ENDINGS[name]);
}

export const tone = (name) => h(`span.tone.${name}`, { role: "img", "aria-label": TONES[name] });

export const inProject = (project) =>
  project && h("span", { title: project }, projectName(project, projects));

export const turns = (n) => t("{n} turn|{n} turns", { n });

export const conversations = (n) => t("{n} conversation|{n} conversations", { n });

export const corrections = (n) => n > 0 && t("{n} correction|{n} corrections", { n });

export const titleLink = (scenario, where) =>
  h(
    "a.title",
    { href: into(scenario.id ?? scenario.scenario_id, where) },
    withCode(titleOf(scenario)),
  );

/** A line of text, in which what stands between backticks is code. */
export const withCode = (text) =>
  text.split(/`+([^`]+)`+/).map((part, i) => (i % 2 ? h("code", part) : part));

export const excerpt = (text) => h("blockquote", withCode(text));

/** What somebody said, as a link to where they said it. */
export const quote = (text, scenario, where, ...after) =>
  h(
    "a.quote",
    { href: into(scenario, where) },
    h("span.said", withCode(text)),
    after.length && facts(after),
  );

export const evidence = (item, ...more) =>
  quote(item.quote, item.scenario_id, { event: item.event_id }, ...more, day(item.at));

/** The day or the days on which a conversation was held. */
export const held = ({ opened_at: first, last_at: last }) =>
  [...new Set([day(first), day(last)])].join(" – ");

export const scenarioRow = (scenario) =>
  h(
    ".marked",
    tone(scenario.tone),
    h(
      "div",
      titleLink(scenario),
      facts(
        held(scenario),
        inProject(scenario.project),
        turns(scenario.turns),
        corrections(scenario.corrections),
        ending(scenario.ending),
        scenario.pinned && h("span.chip.calm", t("Pinned")),
        scenario.cold && h("span.chip.calm", t("Archived")),
      ),
    ),
  );

export const meter = (label, share, text = percent(share)) =>
  h(".meter", h("span", label), h("meter", { value: share, "aria-label": label }), h("b", text));

export const figures = (...pairs) =>
  h(
    "dl.figures",
    pairs.map(([label, value]) => h("div", h("dt", label), h("dd", value))),
  );

export const command = (text) => h("pre.command", text);

/** How many items come before the page that the address names. */
export const offsetOf = (page, size) =>
  (Math.min(1e6, Math.max(1, parseInt(page) || 1)) - 1) * size;

export function pager(offset, size, total, name = "page", [back, on] = [t("Previous"), t("Next")]) {
  const [page, last] = [offset / size + 1, Math.ceil(total / size)];
  const step = (to, text, kind = "near") =>
    to === page || to < 1 || to > Math.max(last, page)
      ? h(`span.button.off.${kind}`, { "aria-hidden": "true" }, text)
      : h(
          `a.button.${kind}`,
          { href: changed({ [name]: to > 1 && to }), id: `${name}-${text}` },
          text,
        );
  return (
    (last > 1 || page > 1) &&
    h(
      ".pager",
      step(1, t("First"), "far"),
      step(page - 1, back),
      h("span.facts", t("Page {page} of {last}", { page, last })),
      step(page + 1, on),
      step(last, t("Last"), "far"),
    )
  );
}

export const fixHeading = (fix) => (fix.verified ? t("What fixed it") : t("Proposed fix"));
