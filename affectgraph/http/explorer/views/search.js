// Recall: how the query was understood, and why each hit fits.

import { changed, into, link } from "../address.js";
import { call, projects } from "../api.js";
import { folded, h } from "../dom.js";
import { check, endOf, field, filters, input, projectField, select, startOf } from "../forms.js";
import { reasonOf } from "../graph.js";
import * as parts from "../parts.js";
import { BAD_FEELINGS, GOOD_FEELINGS, day, percent, projectName, t, toneOf } from "../words.js";

const HITS = 10,
  MOST_HITS = 199,
  QUOTE_BYTES = 28,
  WEAK = 0.3;
const SPEAKERS = { user: t("You"), assistant: t("Agent"), tool: t("Tool") };
const EXAMPLES = [
  t("that painful bug session"),
  t("when I was relieved that it finally worked"),
  t("what did we leave unresolved"),
];
const SHOWS = {
  swearing: t("swearing"),
  shouting: t("shouting"),
  praise: t("praise"),
  false_claim: t("a false claim"),
  repetition: t("having to repeat yourself"),
  fix: t("the fix"),
};

function understood(intent) {
  const said = [
    [t("Feeling"), intent.arc.map((stage) => stage.map((name) => t(name)).join(" / ")).join(" → ")],
    [t("Not"), intent.avoid.map((name) => t(name)).join(", ")],
    [t("Topic"), intent.topic],
    [t("Outcome"), { true: t("Resolved"), false: t("Left unresolved") }[intent.solved]],
    [t("From"), intent.since && day(intent.since)],
    [t("Until"), intent.until && day(Date.parse(intent.until) - 1)],
    [t("Order"), { first: t("the first"), latest: t("the latest") }[intent.order]],
    [t("Shows"), SHOWS[intent.shows]],
    [t("Part"), intent.sequel && t("the sequel")],
    [t("Project"), intent.project && projectName(intent.project, projects)],
    [t("Domain"), intent.domain],
    [t("Client"), intent.client],
    [t("File"), intent.file],
  ].filter(([, value]) => value);
  return h(
    ".understood",
    h("span", t("Understood as")),
    said.length
      ? said.map(([name, value]) => h("span.chip.calm", `${name}${t(": ")}`, h("b", value)))
      : h("b", t("the most recent")),
  );
}

/** Steps in a row with the same feeling are shown as one. */
function path(steps) {
  const runs = [];
  for (const step of steps) {
    const [last] = runs.at(-1) ?? [];
    if (last?.label === step.label && last.whose === step.whose) runs.at(-1).push(step);
    else runs.push([step]);
  }
  const chip = ([step, ...more]) =>
    h(
      `a.chip.${toneOf(step.label)}${step.matched ? ".matched" : ""}`,
      { href: into(step.scenario_id, { event: step.event_id }) },
      step.whose === "agent"
        ? t("the agent's {feeling}", { feeling: t(step.label) })
        : t(step.label),
      more.length && ` ×${more.length + 1}`,
    );
  return h(".path", h("span", t("Path")), runs.map(chip));
}

function hitCard(hit) {
  const neighbour = (one) => [parts.titleLink(one), reasonOf(one)];
  const near = [...hit.led_in, ...hit.came_after];
  return h(
    "article.card.hit",
    h(
      ".heading",
      h("h2", parts.titleLink(hit, { event: hit.evidence[0]?.event_id })),
      h("span.score", t("{share} likely", { share: percent(hit.score) })),
    ),
    parts.facts(
      day(hit.at),
      parts.inProject(hit.project),
      hit.topic !== hit.title && hit.topic,
      parts.ending(hit.ending),
      hit.cold && h("span.chip.calm", t("Archived")),
    ),
    hit.evidence.slice(0, 3).map((item) => parts.evidence(item, SPEAKERS[item.role])),
    hit.fix &&
      parts.quote(
        hit.fix.text,
        hit.scenario_id,
        { event: hit.fix.event_id },
        parts.fixHeading(hit.fix),
      ),
    hit.path.length && path(hit.path),
    hit.via.map((edge) =>
      h(
        "a",
        { href: link("thread", { id: hit.scenario_id }) },
        t("Found along an edge"),
        reasonOf(edge),
      ),
    ),
    near.length && folded("more", t("Before and after"), () => parts.rows(near, neighbour)),
  );
}

/** The hits in which a query that is long enough to be a quote stands as it is. */
async function wordForWord({ query = "", ...filters }, recall) {
  const start = query
    .trim()
    .split(/["“”\n]/)[0]
    .slice(0, 80)
    .toLowerCase();
  if (new Blob([start]).size < QUOTE_BYTES) return [];
  const found = await recall({ query: `"${start}"`, ...filters });
  return found.filter(({ evidence }) => evidence[0]?.quote.toLowerCase().includes(start));
}

async function results(given, asked) {
  const intent = await call("understand", asked);
  const least = given.nearest ? { min_score: 0 } : {};
  const limit = Math.min(MOST_HITS, parseInt(given.hits) || HITS);
  const recall = (what) => call("recall", { ...what, limit: limit + 1, cold: Boolean(given.cold) });
  const [meant, quoted, archived] = await Promise.all([
    recall({ intent, ...least }),
    wordForWord(asked, recall),
    !given.cold && call("explorer/listing", { cold: true, limit: 1 }),
  ]);
  const found = quoted.length ? quoted : meant;
  const hits = found.slice(0, limit);
  const more =
    limit < MOST_HITS
      ? h("a.button", { href: changed({ hits: 2 * limit }), id: "more-hits" }, t("Show more"))
      : parts.nothing(t("There are more. Narrow the search to see them."));
  const whole = h(
    "a",
    { href: link("overview", { project: given.project }) },
    t("For the whole picture, see the overview."),
  );
  const none = parts.card(
    t("Nothing fits"),
    h("p", t("The memory holds nothing that is likely to be what you mean.")),
    h(
      ".actions",
      !given.nearest &&
        h("a.button", { href: changed({ nearest: 1 }) }, t("Show the nearest anyway")),
    ),
  );
  return [
    quoted.length ? h(".understood", t("Found word for word")) : understood(intent),
    intent.overview && h("p", whole),
    hits[0]?.score < WEAK && h("p.notice", t("None of these is a sure match.")),
    archived.total &&
      h(
        "p.notice",
        t(
          "{n} archived conversation was not searched.|{n} archived conversations were not searched.",
          { n: archived.total },
        ),
        " ",
        h("a", { href: changed({ cold: 1 }) }, t("Search the archive too")),
      ),
    hits.length ? hits.map(hitCard) : none,
    found.length > limit && h(".pager", more),
  ];
}

export async function search(given) {
  const asked = {
    query: given.q,
    project: given.project,
    feeling: given.feeling,
    solved: { yes: true, no: false }[given.solved],
    since: startOf(given.since),
    until: endOf(given.until),
  };
  const isAsked = Object.values(asked).some((value) => value != null);
  const refused = (error) =>
    error.status === 422 ? h("p.problem", error.message) : Promise.reject(error);
  const found = isAsked && (await results(given, asked).catch(refused));
  const feelings = ["bad", "good", ...BAD_FEELINGS, ...GOOD_FEELINGS].map((name) => [
    name,
    t(name),
  ]);
  const query = {
    type: "search",
    "aria-label": t("Query"),
    placeholder: EXAMPLES[0],
    autofocus: !isAsked,
  };
  return [
    parts.heading(t("Search"), t("Ask by how it felt, what it was about, or when it was.")),
    filters(
      h(".query", input("q", given.q, query), h("button.button.primary", t("Search"))),
      ["nearest", "hits"].map((name) => h("input", { type: "hidden", name })),
      projectField(given.project),
      field(t("Feeling"), select("feeling", given.feeling, [["", t("Any")], ...feelings])),
      field(
        t("Outcome"),
        select("solved", given.solved, [
          ["", t("Any")],
          ["yes", t("Resolved")],
          ["no", t("Left unresolved")],
        ]),
      ),
      field(t("From"), input("since", given.since, { type: "date" })),
      field(t("Until"), input("until", given.until, { type: "date" })),
      check(t("Archive too"), "cold", given.cold),
    ),
    found ||
      parts.card(
        t("Try"),
        parts.rows(EXAMPLES, (q) => h("a", { href: link("search", { q }) }, q)),
      ),
  ];
}
