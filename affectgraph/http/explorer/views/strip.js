// The strip of feelings above a conversation. It shows where the reader is, and moves them.

import { h } from "../dom.js";
import { tone } from "../parts.js";
import { t, toneOf } from "../words.js";

const MOST_BARS = 240,
  SNAP = 0.015;

const strongest = (emotions) =>
  emotions.reduce((a, b) => (Math.abs(b.valence) > Math.abs(a.valence) ? b : a));

/**
 * Each of `blocks` has its `node`, and what was `felt` in it. The bars are the user's feelings.
 * `keepPlace` gets the block that the reader has scrolled to.
 */
export function strip(blocks, jump, keepPlace) {
  if (blocks.length < 2) return null;
  const last = blocks.length - 1;
  const felt = blocks.flatMap((block, at) => {
    const own = block.felt.filter(({ whose }) => whose === "user");
    return own.length ? [{ ...strongest(own), at }] : [];
  });
  const [worst] = felt.filter(({ valence }) => valence < 0).sort((a, b) => a.valence - b.valence);
  const bars = [...Map.groupBy(felt, ({ at }) => Math.round((at / last) * MOST_BARS)).values()].map(
    strongest,
  );
  const bar = ({ label, valence, at }) =>
    h(`i.${toneOf(label)}`, {
      style: `left: ${(at / last) * 100}%; height: ${Math.abs(valence) * 50}%`,
    });

  const slider = h("input", {
    type: "range",
    max: last,
    value: 0,
    "aria-label": t("Place in the conversation"),
  });
  let steered = true; // while a link or the strip moves the page, the page must not move the strip
  const move = (at) => {
    steered = true;
    slider.value = at;
    jump(blocks[at]);
  };
  slider.addEventListener("input", () => {
    steered = true;
    blocks[slider.value].node.scrollIntoView();
  });
  slider.addEventListener("keyup", () => keepPlace(blocks[slider.value]));
  slider.addEventListener("pointerup", () => {
    const distance = ({ at }) => Math.abs(at - slider.value);
    const [nearest] = bars
      .filter((one) => distance(one) <= last * SNAP)
      .sort((a, b) => distance(a) - distance(b));
    move(nearest?.at ?? Number(slider.value));
  });
  const step = (text, arrow, find) =>
    h(
      "button.button",
      {
        "aria-label": text,
        title: text,
        disabled: !felt.length,
        onclick: () => find() && move(find().at),
      },
      arrow,
    );

  const places = new Map(blocks.map(({ node }, at) => [node, at]));
  const node = h(
    ".strip",
    step(t("Previous feeling"), "‹", () => felt.findLast(({ at }) => at < slider.value)),
    h(".bars", h("div", bars.map(bar)), slider),
    step(t("Next feeling"), "›", () => felt.find(({ at }) => at > slider.value)),
    h(
      ".facts",
      t("Your feelings:"),
      h("span.key", tone("good"), t("good")),
      h("span.key", tone("bad"), t("bad")),
      worst && h("button.plain", { onclick: () => move(worst.at) }, t("Go to the worst moment")),
    ),
  );
  const listening = new AbortController();
  const follow = () => {
    if (!node.isConnected) return listening.abort();
    const { left } = node.getBoundingClientRect();
    const top = document.elementFromPoint(left + 60, innerHeight / 3)?.closest("[data-anchor]");
    const isShown = document.querySelector("#page:not([aria-busy])");
    if (!steered && top && isShown) keepPlace(blocks[(slider.value = places.get(top))]);
  };
  const takeOver = ({ type, target }) => (steered &&= type !== "wheel" && node.contains(target));
  slider.value = Math.max(
    0,
    blocks.findIndex((block) => block.node.hasAttribute("data-here")),
  );
  addEventListener("scrollend", follow, { signal: listening.signal });
  for (const name of ["wheel", "touchmove", "pointerdown", "keydown"])
    addEventListener(name, takeOver, { signal: listening.signal, passive: true });
  return node;
}
