// Charts, drawn by Plotly. It is large, so no view waits for it.

import { h, isNarrow } from "./dom.js";
import { TONES, day, language, percent, projectName, shortenStart, t } from "./words.js";

const DAY = 86_400_000;
const LANES = 6;
let library;

export function plotly() {
  library ??= new Promise((resolve, reject) => {
    const failed = () => reject((library = undefined));
    const loaded = () => resolve(window.Plotly);
    document.head.append(h("script", { src: "plotly.js", onload: loaded, onerror: failed }));
  });
  return library;
}

/** One of the style sheet's colours, as it is in the present theme. */
export function colour(name) {
  const probe = document.body.appendChild(h("i", { style: `color: var(--${name})` }));
  const { color } = getComputedStyle(probe);
  probe.remove();
  return color;
}

/** Plotly reads some markup in its labels. */
export const plain = (text) =>
  text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

/** Plotly has no time zones, so it is given the clock's time here. */
const onTheClock = (at) =>
  new Date(at - new Date(at).getTimezoneOffset() * 60_000).toJSON().slice(0, -1);

export const axis = (more) => ({
  fixedrange: true,
  showgrid: false,
  zeroline: false,
  automargin: true,
  ticklabelstandoff: 6,
  ...more,
});

const timeAxis = () =>
  axis({
    type: "date",
    nticks: isNarrow() ? 3 : 7,
    tickangle: 0,
    tickformat: language === "zh" ? "%Y/%-m/%-d" : null,
  });

/** `figure` gives the traces and the layout. `picked` gets the point that is clicked. */
export function chart(label, height, figure, picked) {
  const node = h(".chart", { role: "img", "aria-label": label, style: `height: ${height}px` });
  const draw = async () => {
    const Plotly = await plotly();
    if (!node.isConnected) return (watcher.disconnect(), Plotly.purge(node));
    const [traces, layout] = figure();
    const isNew = !node.data;
    await Plotly.react(
      node,
      traces,
      {
        width: node.clientWidth,
        height,
        margin: { l: 4, r: 12, t: 8, b: 28 },
        font: { family: getComputedStyle(node).fontFamily, size: 12, color: colour("soft") },
        hoverlabel: {
          bgcolor: colour("card"),
          bordercolor: colour("line"),
          font: { color: colour("ink") },
        },
        paper_bgcolor: "transparent",
        plot_bgcolor: "transparent",
        showlegend: false,
        hovermode: "closest",
        dragmode: false,
        ...layout,
      },
      { displayModeBar: false },
    );
    if (picked && isNew) {
      node.on("plotly_click", ({ points }) => picked(points[0]));
      node.on("plotly_hover", () => node.classList.add("pointing"));
      node.on("plotly_unhover", () => node.classList.remove("pointing"));
    }
    node.dataset.drawn = "";
  };
  const watcher = new ResizeObserver(() => draw().catch(() => {}));
  watcher.observe(node);
  node.addEventListener("redraw", draw);
  return node;
}

/** The most frequent of `names`. If there are too many, the last lane is null, for all the rest. */
export function lanesOf(names) {
  const groups = [...Map.groupBy(names, (name) => name)].sort((a, b) => b[1].length - a[1].length);
  const lanes = groups.map(([name]) => name);
  return lanes.length > LANES ? [...lanes.slice(0, LANES - 1), null] : lanes;
}

export const laneNames = (lanes) =>
  lanes.map((lane) =>
    plain(
      shortenStart(
        lane === null ? t("Other projects") : projectName(lane, lanes),
        isNarrow() ? 14 : 26,
      ),
    ),
  );

export const laneOf = (lanes, name) =>
  lanes.includes(name) ? lanes.indexOf(name) : lanes.length - 1;

/** A row of bars for each project: what went badly hangs below the line. */
export function tonesChart(points, picked) {
  const lanes = lanesOf(points.map(({ project }) => project));
  const first = points.reduce((least, { at }) => Math.min(least, at), Infinity);
  const last = points.reduce((most, { at }) => Math.max(most, at), 0);
  const start = new Date(first).setHours(0, 0, 0, 0);
  const step = DAY * Math.ceil((last - start + 1) / DAY / (isNarrow() ? 24 : 64));
  const binOf = ({ at }) => Math.floor((at - start) / step);
  const figure = () => {
    const range = [start - step, Math.max(last + 2 * step, start + 14 * step)].map(onTheClock);
    const layout = { barmode: "relative", xaxis: { ...timeAxis(), range, anchor: "free" } };
    const traces = lanes.flatMap((lane, i) => {
      const [name, top] = [i ? i + 1 : "", 1 - i / lanes.length];
      const own = points.filter(({ project }) => laneOf(lanes, project) === i);
      const sides = Map.groupBy(own, (point) => `${binOf(point)} ${point.tone === "bad"}`);
      const tallest = Math.max(...[...sides.values()].map((side) => side.length));
      layout[`yaxis${name}`] = axis({
        range: [-tallest, tallest],
        domain: [Math.max(0, top - 1 / lanes.length), top - 0.06 / lanes.length],
        tickvals: [0],
        ticktext: [laneNames(lanes)[i]],
        zeroline: true,
        zerolinecolor: colour("line"),
      });
      return ["calm", "good", "bad"].map((tone) => {
        const bins = [
          ...Map.groupBy(
            own.filter((point) => point.tone === tone),
            binOf,
          ),
        ];
        const spans = bins.map(([bin]) => [start + bin * step, start + (bin + 1) * step - 1]);
        return {
          type: "bar",
          yaxis: `y${name}`,
          width: step * 0.8,
          hoverinfo: "text",
          marker: { color: colour(`${tone}-mark`) },
          x: spans.map(([from]) => onTheClock(from + step / 2)),
          y: bins.map(([, found]) => (tone === "bad" ? -found.length : found.length)),
          hovertext: bins.map(
            ([, found], at) => `${day(spans[at][0])}<br>${TONES[tone]}: ${found.length}`,
          ),
          customdata: spans.map((span) => ({
            project: lane,
            dates: span.map((at) => onTheClock(at).slice(0, 10)),
          })),
        };
      });
    });
    return [traces, layout];
  };
  const height = Math.max(170, 30 + 64 * lanes.length);
  return chart(t("Feelings over time"), height, figure, (point) => picked(point.customdata));
}

export function trustChart(points) {
  return chart(t("Trust over time"), 200, () => [
    [
      {
        x: points.map(({ at }) => onTheClock(Date.parse(at))),
        y: points.map(({ trust }) => trust),
        hovertext: points.map(({ at, trust }) => `${day(at)}<br>${percent(trust)}`),
        hoverinfo: "text",
        mode: "lines",
        line: { color: colour("accent"), width: 1.6 },
      },
    ],
    {
      xaxis: timeAxis(),
      yaxis: axis({ tickformat: ".0%", showgrid: true, gridcolor: colour("line"), nticks: 5 }),
    },
  ]);
}
