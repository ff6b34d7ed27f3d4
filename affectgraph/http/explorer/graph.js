// Conversations and their Emotion Edges: time runs to the right, and each lane is one row.

import { link, note, place } from "./address.js";
import { axis, chart, colour, laneName, laneOf, lanesOf, plain } from "./charts.js";
import { fill, folded, h, isNarrow } from "./dom.js";
import { facts, nothing, quote, rows, scenarioRow, tone } from "./parts.js";
import { TONES, day, percent, shorten, t, titleOf, toneOf, told } from "./words.js";

const SYMBOLS = { bad: "triangle-down", calm: "circle", good: "triangle-up" };
const CLEAR = 22,
  FROM_THE_MIDDLE = [8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14];
const RELATIONS = {
  continues: t("Same problem"),
  link: t("Linked by hand"),
  transition: t("Came next"),
};

const keyOf = (edge) => [edge.source, edge.target, edge.relation].join(" ");

const ENDS = /^“(.*)” → “(.*?)”(?:; |$)/s;

export function reasonOf(edge) {
  const isBare = edge.relation === "transition" || edge.reason === "linked by hand";
  const reason = isBare ? "" : (edge.reason || "").split("; ").map(told).join(t("; "));
  return h("p.reason", h("b", RELATIONS[edge.relation]), reason && `${t(": ")}${reason}`);
}

/** An edge as a step from one quote to the other, with the feeling that it carries. */
export function edgeDetail(edge, known) {
  const [, ...said] = edge.reason.match(ENDS) ?? [];
  const end = (side, i) => {
    const scenario = known.get(edge[side]);
    const [title, where] = [titleOf(scenario), { topic: edge[`${side}_topic`] }];
    const words = said[i] ?? title;
    return quote(
      words,
      scenario.id,
      where,
      day(scenario.opened_at),
      !title.startsWith(words.replace(/…$/, "")) && title,
    );
  };
  const felt = edge.whose ? told(`${edge.whose}'s ${edge.label}`) : t(edge.label);
  const carried = h(
    `.carried.${toneOf(edge.label)}`,
    toneOf(edge.label) !== "calm" && h(`span.chip.${toneOf(edge.label)}`, felt),
    facts(t("Strength {share}", { share: percent(edge.weight) })),
  );
  return h(
    ".edge",
    reasonOf({ ...edge, reason: edge.reason.replace(ENDS, "") }),
    h(".ends", end("source", 0), carried, end("target", 1)),
  );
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

/** `scale` has the pixels of one step along each axis. */
function edgeTraces(edges, spots, pick, scale) {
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
  // Each edge's diamond goes where its curve is clear of the other marks, or else furthest from them.
  const marks = [...spots.values()];
  const room = ([x, y]) =>
    Math.min(CLEAR, ...marks.map(([a, b]) => Math.hypot((a - x) * scale[0], (b - y) * scale[1])));
  const handles = drawn.map((one) => {
    const point = FROM_THE_MIDDLE.map((i) => one.points[i]).reduce((a, b) =>
      room(b) > room(a) ? b : a,
    );
    marks.push(point);
    return { ...one, point };
  });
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
        size: 8,
        line: { width: 0 },
        color: handles.map(({ near }) => (near ? "calm-mark" : "accent")).map(colour),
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
    ? scenarios.map((one, i) => `${i + 1}. ${shorten(titleOf(one), isNarrow() ? 12 : 32)}`)
    : lanes.map(laneName);
  const spots = new Map(
    scenarios.map((one, x) => [one.id, [x, named ? x : laneOf(lanes, one.project ?? "")]]),
  );
  const rowHeight = named ? 34 : 70;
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
    50 + Math.max(190, rowHeight * labels.length),
    () => {
      const width = drawing.clientWidth * (named ? 0.5 : 0.75); // the labels take the rest
      const every = Math.ceil((scenarios.length + 1) / Math.max(1, Math.floor(width / 120)));
      const ticks = scenarios.map((_, x) => x).filter((x) => x % every === 0);
      const scale = [width / (scenarios.length + 1), rowHeight];
      return [
        [...edgeTraces(edges, spots, pick, scale), nodeTrace(scenarios, spots, pick)],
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
            ticktext: labels.map(plain),
          }),
        },
      ];
    },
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
