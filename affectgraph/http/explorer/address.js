// The address holds the whole place, as `#/view?name=value`, so Back, reload and bookmarks work.

export function place() {
  const [, view, query] = location.hash.match(/^#?\/?([^?]*)\??(.*)$/s);
  return { view, given: Object.fromEntries(new URLSearchParams(query)) };
}

/** An address in the memory of the same user. */
export function link(view, values = {}) {
  const all = Object.entries({ user: place().given.user, ...values });
  const query = new URLSearchParams(all.filter(([, value]) => value || value === 0)).toString();
  return `#/${view}${query && "?"}${query}`;
}

/** The present address, with some values changed. */
export const changed = (values) => link(place().view, { ...place().given, ...values });

export const refresh = () => dispatchEvent(new Event("refresh"));

export function go(address) {
  if (address === location.hash) refresh();
  else location.hash = address;
}

/** Keep the place in the address, with no step for Back and without drawing the view again. */
export const note = (values) => history.replaceState(history.state, "", changed(values));

/** Keep something for when Back or a reload returns here. */
export const remember = (values) => history.replaceState({ ...history.state, ...values }, "");

/** Into a conversation, and to one of its events if `where` names an event, a time or a topic. */
export const into = (id, where = {}) => link("conversation", { id, ...where });
