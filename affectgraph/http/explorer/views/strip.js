// The strip of feelings above a conversation. It shows where the reader is, and moves them.

import { h } from "../dom.js";
import { t, toneOf } from "../words.js";

const MOST_BARS = 240,
  SNAP = 0.015;

const strongest = (emotions) =>
  emotions.reduce((a, b) => (Math.abs(b.valence) > Math.abs(a.valence) ? b : a));

/** Each of `blocks` has its `node`, and what was `felt` in it. */
export function strip(blocks, jump) {
  if (blocks.length < 2) return null;
  const last = blocks.length - 1;
  const felt = blocks.flatMap((block, at) =>
    block.felt.length ? [{ ...strongest(block.felt), at }] : [],
  );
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
  let steered = false; // while the strip moves the page, the page must not move the strip
  const move = (at) => {
    steered = true;
    slider.value = at;
    jump(blocks[at]);
  };
  slider.addEventListener("input", () => {
    steered = true;
    blocks[slider.value].node.scrollIntoView();
  });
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
  );
  const follow = () => {
    if (!node.isConnected) return removeEventListener("scrollend", follow);
    const { left } = node.getBoundingClientRect();
    const top = document.elementFromPoint(left + 60, innerHeight / 3)?.closest("[data-anchor]");
    if (!steered && top) slider.value = places.get(top);
    steered = false;
  };
  slider.value = Math.max(
    0,
    blocks.findIndex((block) => block.node.hasAttribute("data-here")),
  );
  addEventListener("scrollend", follow);
  return node;
}
