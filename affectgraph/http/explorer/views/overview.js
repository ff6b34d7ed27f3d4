// How a period went: the digest, feelings by project, what is left hanging, and the top lessons.

import { link } from "../address.js";
import { call } from "../api.js";
import { h } from "../dom.js";
import { field, filters, projectField, select } from "../forms.js";
import { legend } from "../graph.js";
import { jobs } from "../jobs.js";
import * as parts from "../parts.js";
import { day, number, t } from "../words.js";
import { bars } from "./bars.js";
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
  ENOUGH = 10,
  FAR_OFF = 1e11;

const startOf = (period) => new Date(Number(period) > 0 ? Date.now() - period * 86_400_000 : 0);

/** The shortest period with enough in it to look at. */
function fitting(latest) {
  const reached = Date.parse(latest.at(-1).last_at);
  return PERIODS.find(([period]) => period === "all" || reached > startOf(period))[0];
}

const work = (one) => [
  parts.titleLink(one),
  one.trouble && parts.quote(one.trouble, one.id, { event: one.trouble_event_id }),
  parts.facts(
    parts.held(one),
    parts.inProject(one.project),
    parts.turns(one.turns),
    parts.corrections(one.corrections),
  ),
];

const recurring = (works) => [
  h(
    "a.title",
    { href: link("thread", { id: works[0].scenario_id }) },
    parts.withCode(works[0].title),
  ),
  parts.facts(
    parts.conversations(works.length),
    `${day(works[0].at)} – ${day(works.at(-1).at)}`,
    parts.inProject(works[0].project),
  ),
];

export async function overview(given) {
  const latest = await call("explorer/listing", { limit: ENOUGH });
  if (!latest.total) return importing();
  const period = given.period ?? fitting(latest.scenarios);
  const [since, project] = [startOf(period), given.project];
  const only = { project, dated: [since / 1000, FAR_OFF] };
  const all = (values) => link("conversations", { ...values, only: JSON.stringify(only) });
  const some = async (title, values, row, otherwise) => {
    const { scenarios, total } = await call("explorer/listing", {
      ...only,
      ...values,
      limit: SHOWN,
    });
    return parts.card(
      title,
      parts.rows(scenarios, row, otherwise),
      total > SHOWN && h("a.all", { href: all(values) }, t("See all {n}", { n: total })),
    );
  };
  const nothingHappened = t("Nothing happened in this period.");
  const [digest, tones, lessons, hanging, badly, longest] = await Promise.all([
    call("digest", { since, project }),
    call("explorer/tones", only),
    call("lessons", { project, limit: 6, status: "active" }),
    some(t("Left hanging"), { ending: "unresolved" }, work, t("Nothing was left unresolved.")),
    some(t("Went badly"), { tone: "bad", order: "worst" }, work, t("Nothing went badly.")),
    some(
      t("Most worked on"),
      { order: "longest" },
      (one) => work({ ...one, trouble: null }),
      nothingHappened,
    ),
  ]);
  const points = tones.map(([project, at, tone]) => ({ project, at: at * 1000, tone }));
  const count = (tone) =>
    h(
      "a",
      { href: all({ tone }) },
      number(points.filter((point) => !tone || point.tone === tone).length),
    );
  const trends = new Map(digest.lessons.map(({ lesson, trend }) => [lesson.id, TRENDS[trend]]));
  const lesson = (one) => [
    h("a.title", { href: link("lessons", { open: one.id }) }, parts.withCode(one.text)),
    lessonFacts(one, trends.get(one.id)),
  ];
  return [
    parts.heading(
      t("Overview"),
      t("How the work went, and what it taught."),
      filters(field(t("Period"), select("period", period, PERIODS)), projectField(project)),
    ),
    jobs.import && h("p.notice", h("a", { href: link("import") }, t("See how the import went"))),
    parts.figures(
      [t("Conversations"), count()],
      [t("Went well"), count("good")],
      [t("Went badly"), count("bad")],
      [t("Corrections"), number(tones.reduce((sum, row) => sum + row[3], 0))],
    ),
    parts.card(
      t("Feelings over time"),
      points.length ? [legend(), bars(points, since)] : parts.nothing(nothingHappened),
    ),
    h(
      ".columns",
      hanging,
      parts.card(
        t("Top lessons"),
        parts.rows(lessons, lesson, t("No lessons yet.")),
        h("a", { href: link("lessons", { project }) }, t("All lessons")),
      ),
      badly,
      longest,
      digest.recurring.length &&
        parts.card(
          t("Trouble that came back"),
          parts.rows(digest.recurring.slice(0, SHOWN), recurring),
          h("a", { href: link("threads", { project }) }, t("All threads")),
        ),
    ),
  ];
}
