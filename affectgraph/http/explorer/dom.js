// Build elements. Strings always become text nodes, so what a person wrote is never markup.

import { remember } from "./address.js";

/** `h("a.button", { href, onclick }, "Text")`. Children that are empty or false are left out. */
export function h(tagAndClasses, ...parts) {
  const [tag, ...classes] = tagAndClasses.split(".");
  const node = document.createElement(tag || "div");
  if (classes.length) node.className = classes.join(" ");
  const attributes = parts[0]?.constructor === Object ? parts.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) node.setAttribute(name, value === true ? "" : value);
  }
  return append(node, parts);
}

function append(node, parts) {
  for (const part of parts.flat(Infinity)) if (part) node.append(part);
  return node;
}

export function fill(node, ...parts) {
  node.replaceChildren();
  return append(node, parts);
}

export const byId = (id) => document.getElementById(id);

export const isNarrow = () => matchMedia("(max-width: 760px)").matches;

/** How many folds of the view that is being drawn have had each summary. */
export const folds = new Map();

/** A `details` whose content is made when it is first opened. Back finds it as it was left. */
export function folded(classes, summary, content, open = false) {
  const node = h(`details.${classes}`, h("summary", summary));
  const name = node.textContent.replace(/\D/g, "") + classes;
  const key = `${name} ${folds.set(name, (folds.get(name) ?? 0) + 1).get(name)}`;
  let isMade = false;
  const make = () => {
    if (isMade || !node.open) return;
    isMade = true;
    const made = content();
    if (made instanceof Promise) made.then((late) => append(node, [late]));
    else append(node, [made]);
  };
  node.open = open || Boolean(history.state?.open?.[key] ?? false);
  node.addEventListener("toggle", () => {
    make();
    if (node.isConnected) remember({ open: { ...history.state?.open, [key]: node.open } });
  });
  make();
  return node;
}
