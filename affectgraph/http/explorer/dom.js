// Build elements. Strings always become text nodes, so what a person wrote is never markup.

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

/** A `details` whose content is made when it is first opened. */
export function folded(classes, summary, content, open = false) {
  const node = h(`details.${classes}`, { open }, h("summary", summary));
  if (open) return append(node, [content()]);
  node.addEventListener("toggle", async () => append(node, [await content()]), { once: true });
  return node;
}
