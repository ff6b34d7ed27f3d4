// Problems that ran over several conversations, and the graph that joins them.

import { link } from "../address.js";
import { call } from "../api.js";
import { h, isNarrow } from "../dom.js";
import { endOf, field, filters, input, projectField } from "../forms.js";
import { edgeDetail, graph } from "../graph.js";
import * as parts from "../parts.js";
import { day, t, titleOf, toneOf } from "../words.js";

const PAGE = 10;

function threadRow({ total, scenarios }) {
  const last = scenarios.at(-1);
  return [
    h("a.title", { href: link("thread", { id: last.id }) }, parts.withCode(titleOf(last))),
    parts.facts(
      h(
        "span.beads",
        scenarios.map((one) => parts.tone(one.tone)),
      ),
      parts.conversations(total),
      day(last.last_at),
      parts.inProject(last.project),
      parts.ending(last.ending),
    ),
  ];
}

export async function threads(given) {
  const { project } = given;
  const size = isNarrow() ? 20 : 60;
  const [offset, drawnFrom] = [parts.offsetOf(given.page, PAGE), parts.offsetOf(given.part, size)];
  const [found, drawn] = await Promise.all([
    call("explorer/threads", { project, offset, limit: PAGE }),
    call("explorer/listing", {
      project,
      until: endOf(given.until),
      offset: drawnFrom,
      limit: size,
    }),
  ]);
  return [
    parts.heading(
      t("Threads"),
      t("Problems that ran over several conversations. They are inferred, so check each reason."),
      filters(
        projectField(project),
        field(t("Graph until"), input("until", given.until, { type: "date" })),
      ),
    ),
    parts.card(
      t("Graph"),
      drawn.scenarios.length ? graph(drawn) : parts.nothing(t("No conversation matches.")),
      parts.pager(drawnFrom, size, drawn.total, "part", [t("Newer"), t("Older")]),
    ),
    parts.card(
      t("{n} thread|{n} threads", { n: found.total }),
      parts.rows(found.threads, threadRow, t("No problem has come up twice.")),
      parts.pager(offset, PAGE, found.total),
    ),
  ];
}

function step(part, chosen, known) {
  const { edge, gap, fix, topics } = part;
  const [topic] = topics;
  const worst = { event: topics.findLast((one) => one.gap)?.gap_event_id };
  const feelings = [...new Set(topics.map((one) => one.feeling).filter(Boolean))];
  return h(
    `li.${toneOf(feelings.at(-1))}${part.id === chosen ? ".chosen" : ""}`,
    edge && edgeDetail(edge, known),
    h(
      ".stop",
      parts.titleLink(part, { topic: topic?.number }),
      parts.facts(
        day(part.opened_at),
        topic?.title !== part.title && topic?.title,
        feelings.map(parts.feeling),
        parts.ending(part.ending),
      ),
    ),
    gap?.reality && parts.quote(gap.reality, part.id, worst, t("At its worst")),
    fix && parts.quote(fix.text, part.id, { event: fix.event_id }, parts.fixHeading(fix)),
  );
}

export async function thread({ id = "" }) {
  const [story, near] = await Promise.all([
    call("thread", { scenario: id }),
    call("explorer/around", { scenario: id }),
  ]);
  const known = new Map(story.map((part) => [part.id, part]));
  return [
    parts.heading(
      titleOf(known.get(id)),
      story.length > 1
        ? t("A thread of {n} conversations", { n: story.length })
        : t("No other conversation takes up this problem."),
    ),
    parts.card(
      t("The story"),
      h(
        "ol.story",
        story.map((part) => step(part, id, known)),
      ),
    ),
    near.edges.length &&
      parts.card(t("Nearest in the graph"), graph(near, { named: true, first: id })),
  ];
}
