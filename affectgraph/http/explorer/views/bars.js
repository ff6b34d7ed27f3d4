// Feelings over time: a row of bars for each project. Each bar is a link to its conversations.

import { link } from "../address.js";
import { laneName, laneOf, lanesOf } from "../charts.js";
import { h, isNarrow } from "../dom.js";
import { conversations } from "../parts.js";
import { TONES, day } from "../words.js";

const DAY = 86_400_000,
  LEAST_BINS = 14;

/** The times at which the bins start, and the last one ends. Each is a midnight here. */
function edgesOf(points) {
  const first = new Date(points.reduce((least, { at }) => Math.min(least, at), Infinity));
  const last = points.reduce((most, { at }) => Math.max(most, at), 0);
  const days = Math.ceil(((last - first) / DAY + 1) / (isNarrow() ? LEAST_BINS : 48));
  const edges = [];
  while (edges.length <= LEAST_BINS || edges.at(-1) <= last)
    edges.push(
      +new Date(first.getFullYear(), first.getMonth(), first.getDate() + edges.length * days),
    );
  return edges;
}

/** `points` were all dated from `since` on. What went badly hangs below the line. */
export function bars(points, since) {
  const [lanes, edges] = [lanesOf(points.map(({ project }) => project)), edgesOf(points)];
  const row = (lane, number) => {
    const own = points.filter(({ project }) => laneOf(lanes, project) === number);
    const bins = Map.groupBy(own, ({ at }) => edges.findLastIndex((edge) => edge <= at));
    const bad = (found) => found.filter(({ tone }) => tone === "bad").length;
    const tallest = Math.max(
      ...[...bins.values()].flatMap((all) => [bad(all), all.length - bad(all)]),
    );
    const whose = lane === null ? { without: lanes.slice(0, -1) } : { project: lane };
    const bar = (bin, tone) => {
      const n = bins.get(bin).filter((point) => point.tone === tone).length;
      const [from, to] = [Math.max(edges[bin], since), edges[bin + 1]];
      const days = [...new Set([day(from), day(to - 1)])].join(" – ");
      const title = `${laneName(lane)}, ${days}, ${TONES[tone]}: ${conversations(n)}`;
      const href = link("conversations", {
        tone,
        only: JSON.stringify({ ...whose, dated: [from / 1000, to / 1000] }),
      });
      return (
        n &&
        h(`a.${tone}`, {
          href,
          title,
          "aria-label": title,
          style: `height: ${(100 * n) / tallest}%`,
        })
      );
    };
    const column = (bin) =>
      h(
        "div",
        { style: `grid-column: ${bin + 1}` },
        h("div", bar(bin, "good"), bar(bin, "calm")),
        h("div", bar(bin, "bad")),
      );
    return [
      h("span", { title: lane }, laneName(lane)),
      h(
        ".lane",
        { style: `--bins: ${edges.length - 1}` },
        [...bins.keys()].sort((a, b) => a - b).map(column),
      ),
    ];
  };
  return h(
    ".lanes",
    lanes.map(row),
    h(".axis", h("span", day(edges[0])), h("span", day(edges.at(-1) - 1))),
  );
}
