// The address holds the whole place, as `#/view?name=value`, so Back, reload and bookmarks work.

export function place() {
  const [, view, query] = location.hash.match(/^#?\/?([^?]*)\??(.*)$/s);
  return { view: view || "overview", given: Object.fromEntries(new URLSearchParams(query)) };
}

/** An address in the memory of the same user. */
export function link(view, values = {}) {
  const all = Object.entries({ user: place().given.user, ...values });
  const query = new URLSearchParams(all.filter(([, value]) => value)).toString();
  return `#/${view}${query && "?"}${query}`;
}

/** The present address, with some values changed. */
export const changed = (values) => link(place().view, { ...place().given, ...values });

export const refresh = () => dispatchEvent(new Event("refresh"));

export function go(address) {
  if (address === location.hash) refresh();
  else location.hash = address;
}

/** Make a step that Back can undo, without drawing the view again. */
export const note = (values) => history.pushState(null, "", changed(values));

/** Stands for a quote in an address, so that its words stay out of the browser's history. */
export function mark(text) {
  const sum = [...text].reduce((hash, letter) => (hash * 31 + letter.codePointAt(0)) >>> 0, 7);
  return sum.toString(36);
}

/** Into a conversation, and to one of its events if `where` names an event, a time or a mark. */
export const into = (id, where = {}) => link("conversation", { id, ...where });
