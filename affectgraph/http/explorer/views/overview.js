// How a period went: the digest, feelings by project, what is left hanging, and the top lessons.

import { go, link, mark } from "../address.js";
import { call } from "../api.js";
import { tonesChart } from "../charts.js";
import { folded, h } from "../dom.js";
import { field, filters, projectField, select } from "../forms.js";
import { legend } from "../graph.js";
import * as parts from "../parts.js";
import { day, number, t } from "../words.js";
import { importing } from "./import.js";
import { lessonFacts } from "./lessons.js";

const PERIODS = [
  ["7", t("Last 7 days")],
  ["30", t("Last 30 days")],
  ["365", t("Last year")],
  ["all", t("All time")],
];
const TRENDS = {
  less: t("needed less since it was briefed"),
  "no less": t("needed no less since it was briefed"),
};
const SHOWN = 4,
  ENOUGH = 10;

const startOf = (period) => new Date(Number(period) > 0 ? Date.now() - period * 86_400_000 : 0);

/** The shortest period with enough in it to look at. */
function fitting(latest) {
  const reached = Date.parse(latest.at(-1).last_at);
  return PERIODS.find(([period]) => period === "all" || reached > startOf(period))[0];
}

const work = (one) => [
  parts.titleLink(one),
  one.trouble && parts.quote(one.trouble, one.scenario_id, { mark: mark(one.trouble) }),
  parts.facts(
    day(one.at),
    parts.inProject(one.project),
    parts.turns(one.turns),
    parts.corrections(one.corrections),
  ),
];

const some = (items, total, row, otherwise) => [
  parts.rows(items.slice(0, SHOWN), row, otherwise),
  items.length > SHOWN &&
    folded("more", t("{n} more", { n: total - SHOWN }), () => [
      parts.rows(items.slice(SHOWN), row),
      total > items.length &&
        parts.nothing(t("The first {n} of {total} are listed.", { n: items.length, total })),
    ]),
];

const recurring = (works) => [
  h("a.title", { href: link("thread", { id: works[0].scenario_id }) }, works[0].title),
  parts.facts(
    parts.conversations(works.length),
    `${day(works[0].at)} – ${day(works.at(-1).at)}`,
    parts.inProject(works[0].project),
  ),
];

export async function overview(given) {
  const [latest, projects] = await Promise.all([
    call("explorer/listing", { limit: ENOUGH }),
    call("projects"),
  ]);
  if (!latest.total) return importing();
  const period = given.period ?? fitting(latest.scenarios);
  const asked = { since: startOf(period), project: given.project };
  const [digest, tones, lessons] = await Promise.all([
    call("digest", asked),
    call("explorer/tones", asked),
    call("lessons", { project: given.project, limit: 6 }),
  ]);
  const points = tones.map(([project, at, tone]) => ({
    project: project ?? "",
    at: at * 1000,
    tone,
  }));
  const count = (tone) => number(points.filter((point) => point.tone === tone).length);
  const trends = new Map(digest.lessons.map(({ lesson, trend }) => [lesson.id, TRENDS[trend]]));
  const open = ({ project, dates: [since, until] }) =>
    go(link("conversations", { project, since, until }));
  const lesson = (one) => [
    h("a.title", { href: link("lessons", { open: one.id }) }, one.text),
    lessonFacts(one, trends.get(one.id)),
  ];
  return [
    parts.heading(
      t("Overview"),
      t("How the work went, and what it taught."),
      filters(
        field(t("Period"), select("period", period, PERIODS)),
        projectField(projects, given.project),
      ),
    ),
    parts.figures(
      [t("Conversations"), number(points.length)],
      [t("Went well"), count("good")],
      [t("Went badly"), count("bad")],
      [t("Corrections"), number(tones.reduce((sum, row) => sum + row[3], 0))],
    ),
    parts.card(
      t("Feelings over time"),
      points.length
        ? [legend(), tonesChart(points, open)]
        : parts.nothing(t("Nothing happened in this period.")),
    ),
    h(
      ".columns",
      parts.card(
        t("Left hanging"),
        some(
          digest.left_hanging,
          digest.totals.left_hanging,
          work,
          t("Nothing was left unresolved."),
        ),
      ),
      parts.card(t("Top lessons"), parts.rows(lessons, lesson, t("No lessons yet."))),
      parts.card(
        t("Went badly"),
        some(digest.went_badly, digest.totals.went_badly, work, t("Nothing went badly.")),
      ),
      parts.card(
        t("Most worked on"),
        some(
          digest.worked_on,
          digest.totals.worked_on,
          (one) => work({ ...one, trouble: null }),
          t("Nothing happened in this period."),
        ),
      ),
      digest.recurring.length &&
        parts.card(
          t("Trouble that came back"),
          some(digest.recurring, digest.totals.recurring, recurring),
        ),
    ),
  ];
}
