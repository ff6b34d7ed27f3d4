// A message's text, cut short if it is long.

import { h } from "./dom.js";
import { t } from "./words.js";

const LONG = 1400,
  MANY_LINES = 22;

/**
 * All of the text is there. A long one is cut by the style alone, until it is opened.
 * `html` is the server's rendering of Markdown, which has escaped all that the text itself held.
 */
export function prose(text, { html = null, open = false } = {}) {
  const node = h(html ? ".prose.markdown" : ".prose", !html && h("p", text));
  if (html) node.innerHTML = html;
  if (open || (text.length < LONG && text.split("\n", MANY_LINES).length < MANY_LINES)) return node;
  node.classList.add("cut");
  const toggle = ({ currentTarget: pressed }) => {
    const isCut = node.classList.toggle("cut");
    pressed.textContent = isCut ? t("Show all") : t("Show less");
    if (isCut) pressed.scrollIntoView({ block: "nearest" });
  };
  return [node, h("button.plain", { onclick: toggle }, t("Show all"))];
}
