// The line chart and the graph are drawn by Plotly. It is large, so no view waits for it.

import { projects } from "./api.js";
import { h, isNarrow } from "./dom.js";
import { day, language, percent, projectName, shortenStart, t } from "./words.js";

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

export const laneName = (lane) =>
  shortenStart(
    lane === null ? t("Other projects") : projectName(lane, projects),
    isNarrow() ? 14 : 26,
  );

export const laneOf = (lanes, name) =>
  lanes.includes(name) ? lanes.indexOf(name) : lanes.length - 1;

export function trustChart(points, rest) {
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
      yaxis: axis({
        tickformat: ".0%",
        range: [0, 1],
        dtick: 0.25,
        showgrid: true,
        gridcolor: colour("line"),
      }),
      shapes: [
        {
          type: "line",
          xref: "paper",
          x0: 0,
          x1: 1,
          y0: rest,
          y1: rest,
          line: { color: colour("soft"), width: 1, dash: "dot" },
        },
      ],
    },
  ]);
}
