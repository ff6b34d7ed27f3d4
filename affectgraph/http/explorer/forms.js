// Fields, filters, dialogs, and what happens when a button is pressed.

import { changed, go, refresh } from "./address.js";
import { projects } from "./api.js";
import { byId, fill, h } from "./dom.js";
import { projectName, t } from "./words.js";

export const field = (label, control) => h("label.field", h("span", label), control);

export const input = (name, value, more = {}) =>
  h("input", { name, id: `field-${name}`, value, autocomplete: "off", ...more });

export const check = (label, name, checked, value = "1") =>
  h("label.check", h("input", { type: "checkbox", name, value, checked: Boolean(checked) }), label);

/** `options` are pairs of a value and its text. A chosen value that they lack is added. */
export function select(name, chosen, options) {
  const known = !chosen || options.some(([value]) => value === chosen);
  const all = known ? options : [...options, [chosen, chosen]];
  return h(
    "select",
    { name, id: `field-${name}` },
    all.map(([value, text]) => h("option", { value, selected: value === chosen }, text)),
  );
}

export function projectField(chosen, none = t("All projects"), name = "project") {
  const options = projects.map((whole) => [whole, projectName(whole, projects)]);
  return field(t("Project"), select(name, chosen, [["", none], ...options]));
}

/** A day that a date field gave, as the time at which it starts or ends here. */
export const startOf = (date) => (date ? new Date(`${date}T00:00:00`).toJSON() : null);
export const endOf = (date) => (date ? new Date(`${date}T23:59:59.999`).toJSON() : null);

/** A form whose values live in the address. A choice applies at once, and what is typed on Enter. */
export function filters(...fields) {
  const form = h("form.filters", fields, h("button", { hidden: true }));
  const apply = (event) => {
    event.preventDefault();
    const cleared = [...form.elements].filter((one) => one.name).map((one) => [one.name, ""]);
    go(
      changed(
        Object.fromEntries([["page"], ["part"], ["pick"], ...cleared, ...new FormData(form)]),
      ),
    );
  };
  form.addEventListener("submit", apply);
  let typed; // a date field reports a change at each key
  form.addEventListener("keydown", ({ target }) => (typed = target.type === "date" && target));
  form.addEventListener("pointerdown", ({ target }) => target === typed && (typed = null));
  form.addEventListener("focusout", (event) => {
    if (event.target.type === "date" && event.target.value !== event.target.defaultValue)
      apply(event);
  });
  form.addEventListener("change", (event) => {
    if (event.target !== typed && event.target.type !== "search") apply(event);
  });
  return form;
}

let fading;

export function toast(text) {
  clearTimeout(fading);
  fill(byId("toast"), h("span", text));
  fading = setTimeout(() => fill(byId("toast")), 8000);
}

/** `work` may return what to tell the user. If it fails, they are told why. */
export function button(text, work, classes = "button") {
  const press = async ({ currentTarget: pressed }) => {
    if (pressed.ariaBusy) return;
    pressed.ariaBusy = "true";
    const said = await Promise.resolve()
      .then(work)
      .catch((error) => error.message);
    pressed.ariaBusy = null;
    if (typeof said === "string") toast(said);
  };
  return h(`button.${classes}`, { type: "button", onclick: press }, text);
}

/** A dialog that runs `work` with its fields' values. On a failure it stays open, and says why. */
export function ask({ title, content, yes, danger = false, work, then = refresh }) {
  const problem = h("p.problem", { role: "alert" });
  const confirm = h(`button.button.${danger ? "danger" : "primary"}`, yes);
  const submit = async (event) => {
    event.preventDefault();
    confirm.disabled = cancel.disabled = true;
    dialog.closedBy = "none";
    fill(confirm, t("Working…"));
    try {
      const said = await work(Object.fromEntries(new FormData(event.target)));
      dialog.close();
      then();
      if (typeof said === "string") toast(said);
    } catch (error) {
      fill(problem, error.message);
    }
    confirm.disabled = cancel.disabled = false;
    dialog.closedBy = "closerequest";
    fill(confirm, yes);
  };
  const cancel = h("button.button", { type: "button", onclick: () => dialog.close() }, t("Cancel"));
  const dialog = h(
    "dialog",
    {
      "aria-label": title,
      onclose: () => dialog.remove(),
      oncancel: (event) => cancel.disabled && event.preventDefault(),
    },
    h(
      "form",
      { onsubmit: submit },
      h("h2", title),
      content,
      problem,
      h(".actions", cancel, confirm),
    ),
  );
  document.body.append(dialog);
  dialog.showModal();
  dialog.scrollTop = 0; // the focus may have gone to a button far below the question
}
