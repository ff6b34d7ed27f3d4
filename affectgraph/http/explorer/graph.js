// Conversations and their Emotion Edges: time runs to the right, and each lane is one row.

import { link, note, place } from "./address.js";
import { axis, chart, colour, laneNames, laneOf, lanesOf, plain } from "./charts.js";
import { fill, folded, h, isNarrow } from "./dom.js";
import { facts, feeling, nothing, rows, scenarioRow, titleLink, tone } from "./parts.js";
import { TONES, day, percent, shorten, t, titleOf, toneOf, told } from "./words.js";

const SYMBOLS = { bad: "triangle-down", calm: "circle", good: "triangle-up" };
const RELATIONS = {
  continues: t("Same problem"),
  link: t("Linked by hand"),
  transition: t("Came next"),
};

const keyOf = (edge) => [edge.source, edge.target, edge.relation].join(" ");

export function reasonOf(edge) {
  const reason = (edge.reason || "").split("; ").map(told).join(t("; "));
  return h("p.reason", h("b", RELATIONS[edge.relation]), reason && `${t(": ")}${reason}`);
}

function edgeDetail(edge, known) {
  const [source, target] = [edge.source, edge.target].map((id) => known.get(id));
  return [
    reasonOf(edge),
    h(
      ".ends",
      titleLink(source, { topic: edge.source_topic }),
      h("span", "→"),
      titleLink(target, { topic: edge.target_topic }),
    ),
    facts(
      t("Strength {share}", { share: percent(edge.weight) }),
      toneOf(edge.label) !== "calm" && [t("Feeling carried over:"), feeling(edge.label)],
    ),
  ];
}

/** Points along the edge. Within a lane it arches, and between lanes it rounds the corner. */
function curve([x1, y1], [x2, y2], near) {
  const arch = (near ? -0.5 : 1) * Math.min(0.95, 0.55 + Math.abs(x2 - x1) / 25);
  const [cx, cy] = y1 === y2 ? [(x1 + x2) / 2, y1 - arch] : near ? [x2, y1] : [x1, y2];
  return Array.from({ length: 17 }, (_, i) => {
    const [b, a] = [i / 16, 1 - i / 16];
    return [a * a * x1 + 2 * a * b * cx + b * b * x2, a * a * y1 + 2 * a * b * cy + b * b * y2];
  });
}

const xy = (points) => ({
  x: points.map((point) => point?.[0]),
  y: points.map((point) => point?.[1]),
});

function edgeTraces(edges, spots, pick) {
  const drawn = edges.map((edge) => {
    const near = edge.relation === "transition";
    return { edge, near, points: curve(spots.get(edge.source), spots.get(edge.target), near) };
  });
  const lines = (some, line) => ({
    ...xy(some.flatMap(({ points }) => [...points, null])),
    mode: "lines",
    line,
    hoverinfo: "skip",
  });
  // A click anywhere along an edge finds one of these, and the one in the middle shows.
  const handles = drawn.flatMap((one) =>
    one.points.slice(3, -3).map((point, i) => ({ ...one, point, shown: i === 5 })),
  );
  return [
    lines(
      drawn.filter(({ near }) => near),
      { color: colour("calm-mark"), width: 1.5, dash: "dot" },
    ),
    lines(
      drawn.filter(({ near }) => !near),
      { color: colour("accent"), width: 1.5 },
    ),
    lines(
      drawn.filter(({ edge }) => keyOf(edge) === pick),
      { color: colour("ink"), width: 3.5 },
    ),
    {
      ...xy(handles.map(({ point }) => point)),
      mode: "markers",
      hoverinfo: "text",
      marker: {
        symbol: "diamond",
        size: 7,
        line: { width: 0 },
        color: colour("accent"),
        opacity: handles.map(({ shown, near }) => Number(shown && !near)),
      },
      hovertext: handles.map(({ edge }) => plain(shorten(reasonOf(edge).textContent, 70))),
      customdata: handles.map(({ edge }) => keyOf(edge)),
    },
  ];
}

function nodeTrace(scenarios, spots, pick) {
  return {
    ...xy(scenarios.map(({ id }) => spots.get(id))),
    mode: "markers",
    hoverinfo: "text",
    cliponaxis: false,
    marker: {
      opacity: 1,
      symbol: scenarios.map((one) => SYMBOLS[one.tone]),
      size: scenarios.map((one) => Math.min(19, 9 + Math.sqrt(one.turns) * 1.3)),
      color: scenarios.map((one) => one.tone).map((name) => colour(`${name}-mark`)),
      line: { width: scenarios.map(({ id }) => (id === pick ? 2.5 : 0)), color: colour("ink") },
    },
    hovertext: scenarios.map(
      (one) => `${plain(shorten(titleOf(one), 60))}<br>${day(one.opened_at)}`,
    ),
    customdata: scenarios.map(({ id }) => id),
  };
}

export const legend = (...more) =>
  facts(
    Object.entries(TONES).map(([name, text]) => h("span.key", tone(name), text)),
    more,
  );

/** The lanes are projects, or with `named` the conversations themselves. */
export function graph({ scenarios: given, edges }, { named = false, first = null } = {}) {
  const scenarios = given.toSorted(
    (a, b) =>
      Date.parse(a.opened_at) - Date.parse(b.opened_at) ||
      a.id.localeCompare(b.id, "en", { numeric: true }),
  );
  const known = new Map(scenarios.map((one) => [one.id, one]));
  const lanes = lanesOf(scenarios.map((one) => one.project ?? ""));
  const labels = named
    ? scenarios.map((one) => plain(shorten(titleOf(one), isNarrow() ? 20 : 48)))
    : laneNames(lanes);
  const spots = new Map(
    scenarios.map((one, x) => [one.id, [x, named ? x : laneOf(lanes, one.project ?? "")]]),
  );
  const ticks = scenarios
    .map((_, x) => x)
    .filter((x) => x % Math.ceil(scenarios.length / (isNarrow() ? (named ? 1 : 2) : 6)) === 0);
  let pick = place().given.pick ?? first;

  const panel = h(".picked", { "aria-live": "polite" });
  const describe = () => {
    const [edge, scenario] = [edges.find((one) => keyOf(one) === pick), known.get(pick)];
    if (edge) return fill(panel, edgeDetail(edge, known));
    if (!scenario) return fill(panel, nothing(t("Choose an edge to see why the two are joined.")));
    const further =
      pick !== first && h("a", { href: link("thread", { id: pick }) }, t("Follow its thread"));
    return fill(panel, scenarioRow(scenario), further);
  };
  const choose = (key) => {
    note({ pick: (pick = key) });
    describe().scrollIntoView({ block: "nearest" });
    drawing.dispatchEvent(new Event("redraw"));
  };
  const drawing = chart(
    t("Graph"),
    50 + (named ? 30 * labels.length : Math.max(190, 70 * labels.length)),
    () => [
      [...edgeTraces(edges, spots, pick), nodeTrace(scenarios, spots, pick)],
      {
        hoverdistance: 24,
        xaxis: axis({
          range: [-1, scenarios.length],
          tickangle: 0,
          tickvals: ticks,
          ticktext: ticks.map((x) => day(scenarios[x].opened_at)),
        }),
        yaxis: axis({
          range: [labels.length - 0.5, -0.7],
          showgrid: true,
          gridcolor: colour("wash"),
          tickvals: labels.map((_, y) => y),
          ticktext: labels,
        }),
      },
    ],
    (point) => choose(point.customdata),
  );
  const edgeRow = (edge) =>
    h(
      "button.plain",
      { onclick: () => choose(keyOf(edge)) },
      [edge.source, edge.target].map((id) => shorten(titleOf(known.get(id)), 50)).join(" → "),
    );
  return [
    legend(
      h("span.key.line", RELATIONS.continues),
      h("span.key.line.dotted", RELATIONS.transition),
    ),
    drawing,
    describe(),
    edges.length &&
      folded("more", t("{n} edge, as a list|{n} edges, as a list", { n: edges.length }), () =>
        rows(edges, edgeRow),
      ),
  ];
}
