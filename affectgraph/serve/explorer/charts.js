// The three charts. Each tells good from bad by shape or dash as well as by colour.

import { $, day, shorten } from "./dom.js";

const BAD = "#c8501e", GOOD = "#1580ad", INK = "#1d2433", DIM = "#5b6577", LIT = "#f5c542", GRID = "#edf0f5";
const DOMAIN_COLOURS = ["#3b4fc4", "#c8501e", "#11846b", "#9a3fa8", "#8a6d00", "#1580ad", "#5b6577"];
const DASHES = ["solid", "dash", "dot", "dashdot", "longdash"];
const SYMBOLS = { unresolved: "x", resolved: "star" };

// Plotly reads a few HTML tags in its labels.
const plain = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
const tone = (valence) => (valence < 0 ? BAD : GOOD);
// Plotly shows a time as it is written, so write it in the reader's zone.
const local = (time) => new Date(new Date(time) - new Date(time).getTimezoneOffset() * 60000).toISOString().slice(0, 19);

async function draw(id, traces, layout, onClick) {
  const base = {
    font: { family: "system-ui, sans-serif", size: 12, color: DIM },
    margin: { l: 44, r: 10, t: 6, b: 36 },
    showlegend: false, hovermode: "closest", dragmode: false, hoverlabel: { bgcolor: "#fff", align: "left" },
  };
  const chart = await Plotly.newPlot($(id), traces, { ...base, ...layout }, { displayModeBar: false, responsive: true });
  if (onClick) chart.on("plotly_click", ({ points }) => points[0].customdata && onClick(points[0].customdata));
}

export function timeline(section, hit, onEvent) {
  const felt = section.emotions;
  const matched = new Set(hit?.path.filter((step) => step.matched).map((step) => step.event_id));
  const at = (list) => ({ x: list.map((m) => m.position + 1), y: list.map((m) => m.valence) });
  const events = section.events.length;
  return draw("timeline", [
    { ...at(felt), mode: "lines", line: { color: "#c5cbd8", width: 1.5 }, hoverinfo: "skip" },
    { ...at(felt.filter((m) => matched.has(m.event_id))), mode: "markers", hoverinfo: "skip",
      marker: { size: 24, color: "#fff3c4", line: { color: LIT, width: 2 } } },
    { ...at(felt), mode: "markers", customdata: felt.map((m) => m.event_id), hoverinfo: "text",
      hovertext: felt.map((m) => `<b>${m.label}</b> (${m.whose})<br>${plain(shorten(m.gap.reality, 80))}`),
      marker: {
        size: felt.map((m) => 8 + 8 * m.arousal), color: felt.map((m) => tone(m.valence)),
        symbol: felt.map((m) => `triangle-${m.valence < 0 ? "down" : "up"}${m.whose === "agent" ? "-open" : ""}`),
      } },
  ], {
    height: 290,
    xaxis: { title: { text: "event", standoff: 4 }, range: [0.5 - events / 25, events * 1.04 + 0.5], showgrid: false, zeroline: false, dtick: events < 10 ? 1 : undefined },
    yaxis: { range: [-1.15, 1.15], tickvals: [-1, 0, 1], ticktext: ["bad ", "calm ", "good "], gridcolor: GRID, zerolinecolor: "#c5cbd8" },
    annotations: felt.length ? [] : [{ text: "Nothing was strongly felt.", xref: "paper", x: 0.5, y: 0.4, showarrow: false }],
  }, onEvent);
}

// Scenarios are rows in time order, and edges are arcs beside them, so titles never overlap.
export function graph({ scenarios, edges }, focus, hit, onScenario) {
  const row = new Map(scenarios.map((s, i) => [s.id, i]));
  const lit = new Set([focus, ...(hit?.path.map((step) => step.scenario_id) ?? [])]);
  const arcs = edges.flatMap((edge) => {
    const from = row.get(edge.source), to = row.get(edge.target);
    const bulge = Math.min(1, 0.22 + 0.13 * Math.abs(to - from)) + (edge.relation === "transition" ? 0 : 0.14);
    const steps = Array.from({ length: 25 }, (_, i) => (Math.PI * i) / 24);
    const points = { x: steps.map((t) => -bulge * Math.sin(t)), y: steps.map((t) => from + ((to - from) * (1 - Math.cos(t))) / 2), mode: "lines" };
    const width = 1 + 4 * edge.weight;
    const arc = { ...points, line: { color: tone(edge.valence), width, dash: edge.valence < 0 ? "5px,3px" : "solid" },
      hoverinfo: "text", hovertext: `${edge.relation}, carrying ${edge.label}; weight ${edge.weight.toFixed(2)}` };
    const recalled = hit && (edge.source === focus || edge.target === focus || (lit.has(edge.source) && lit.has(edge.target)));
    return recalled ? [{ ...points, line: { color: "#ffe9a0", width: width + 9 }, hoverinfo: "skip" }, arc] : [arc];
  });
  const rows = { y: scenarios.map((_, i) => i), customdata: scenarios.map((s) => s.id) };
  const room = Math.max(16, Math.floor(($("graph").clientWidth * 0.78) / 7.6) - 14);
  const label = (s) => `${day(s.opened_at)}  ${plain(shorten(s.title || s.id, room))}`;
  const height = Math.max(290, 24 * scenarios.length);
  const spare = Math.max(0.7, (8 - scenarios.length) / 2);
  return draw("graph", [...arcs, {
    ...rows, x: rows.y.map(() => 0), mode: "markers+text", textposition: "middle right",
    text: scenarios.map((s) => (lit.has(s.id) ? ` <b>${label(s)}</b>` : ` ${label(s)}`)),
    textfont: { color: scenarios.map((s) => (lit.has(s.id) ? INK : DIM)) },
    hoverinfo: "text", hovertext: scenarios.map((s) => plain(shorten(s.title || s.id, 90))),
    marker: {
      size: scenarios.map((s) => (lit.has(s.id) ? 16 : 11)), opacity: 1,
      color: scenarios.map((s) => (lit.has(s.id) ? LIT : DIM)), line: { color: INK, width: 1 },
      symbol: scenarios.map((s) => (s.cold ? "square-open" : SYMBOLS[s.ending] ?? "circle")),
    },
  }], {
    annotations: edges.length ? [] : [{ text: "No Emotion Edge leads in or out.", xref: "paper", x: 0.5, y: 1, showarrow: false }],
    height, margin: { l: 0, r: 0, t: 0, b: 0 },
    xaxis: { visible: false, range: [-1.2, 4.8] }, yaxis: { visible: false, range: [scenarios.length - 1 + spare, -spare] },
  }, onScenario);
}

export function trust(history, moment) {
  const traces = Object.entries(history).map(([domain, points], i) => ({
    name: plain(domain), x: points.map((p) => local(p.at)), y: points.map((p) => p.trust), mode: "lines",
    line: { color: DOMAIN_COLOURS[i % DOMAIN_COLOURS.length], dash: DASHES[i % DASHES.length], width: 2 }, yhoverformat: ".2f",
  }));
  const mark = moment && { type: "line", x0: local(moment), x1: local(moment), yref: "paper", y0: 0, y1: 1, layer: "below",
    line: { color: LIT, width: 4 }, label: { text: "this scenario", textposition: "start", textangle: 0, xanchor: "left", yanchor: "bottom" } };
  return draw("trust", traces, {
    height: 210, showlegend: true, legend: { orientation: "h", y: 1.02, yanchor: "bottom" }, dragmode: "zoom", shapes: mark ? [mark] : [],
    xaxis: { type: "date", showgrid: false }, yaxis: { nticks: 5, zeroline: false, gridcolor: GRID, fixedrange: true },
  });
}
