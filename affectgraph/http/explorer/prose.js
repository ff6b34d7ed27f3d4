// A message's text. Of an agent's Markdown, only code, tables, headings and bold are set apart.

import { h } from "./dom.js";
import { t } from "./words.js";

const LONG = 1400,
  MANY_LINES = 22;

const inline = (text) =>
  text.split(/(`[^`\n]{1,300}`|\*\*[^*\n]{1,300}\*\*|^#{1,6} .*$)/m).map((part, i) => {
    if (i % 2 === 0) return part;
    if (part.startsWith("`")) return h("code", part.slice(1, -1));
    return h("strong", inline(part.startsWith("#") ? part.replace(/^#+ /, "") : part.slice(2, -2)));
  });

const withTables = (text) =>
  text
    .split(/((?:^\|.*\|(?:\n|$)){2,})/m)
    .map((part, i) => (i % 2 ? table(part) : part.trim() && h("p", inline(part.trim()))));

function table(text) {
  const lines = text
    .trim()
    .split("\n")
    .filter((line) => /[^|:\s-]/.test(line));
  const cells = (line, tag) =>
    line
      .slice(1, -1)
      .split("|")
      .map((cell) => h(tag, inline(cell.trim())));
  return h(
    "table",
    lines.map((line, i) => h("tr", cells(line, i ? "td" : "th"))),
  );
}

const marked = (text) =>
  text
    .split(/^ *```[\w+#.-]* *$/m)
    .map((part, i) => (i % 2 ? h("pre", part.replace(/^\n|\n$/g, "")) : withTables(part)));

/** All of the text is there. A long one is cut by the style alone, until it is opened. */
export function prose(text, { markdown = false, open = false } = {}) {
  const node = h(".prose", markdown ? marked(text) : h("p", text));
  if (open || (text.length < LONG && text.split("\n", MANY_LINES).length < MANY_LINES)) return node;
  node.classList.add("cut");
  const toggle = ({ currentTarget: pressed }) => {
    const isCut = node.classList.toggle("cut");
    pressed.textContent = isCut ? t("Show all") : t("Show less");
    if (isCut) pressed.scrollIntoView({ block: "nearest" });
  };
  return [node, h("button.plain", { onclick: toggle }, t("Show all"))];
}
