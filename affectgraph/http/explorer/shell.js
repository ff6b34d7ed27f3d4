// What stays around every view: the navigation, whose memory it is, the language and the theme.

import { go, link, place } from "./address.js";
import { access, isUp, keepToken, may, whose } from "./api.js";
import { byId, fill, h } from "./dom.js";
import { button, field, select, toast } from "./forms.js";
import { language, t } from "./words.js";

const SECTIONS = {
  overview: t("Overview"),
  review: t("Review"),
  search: t("Search"),
  conversations: t("Conversations"),
  threads: t("Threads"),
  trust: t("Trust"),
  lessons: t("Lessons"),
  care: t("Care"),
  users: t("Users"),
};
const WITHIN = { conversation: "conversations", thread: "threads", import: "care" };

export const opensMemory = () => may("read") && Boolean(whose());

export function applyPreferences() {
  document.documentElement.lang = language === "zh" ? "zh-Hans" : "en";
  document.documentElement.style.colorScheme = localStorage.getItem("theme") ?? "";
}

function preference(label, name, chosen, options, then) {
  const control = select(name, chosen, options);
  control.addEventListener("change", () => {
    localStorage.setItem(name, control.value);
    applyPreferences();
    then();
  });
  return field(label, control);
}

export function signOut() {
  keepToken(null);
  go("#/");
}

export function redrawCharts() {
  for (const chart of document.querySelectorAll(".chart")) chart.dispatchEvent(new Event("redraw"));
}

/** A reload with no server would leave only the browser's error page. */
async function reload() {
  if (await isUp()) location.reload();
  else toast(t("The language changes once the server is back and you reload."));
}

export function drawShell() {
  const { view } = place();
  const allowed = ([name]) => (name === "users" ? may("operate") : opensMemory());
  const entries = Object.entries(SECTIONS)
    .filter(allowed)
    .map(([name, text]) =>
      h("a", { href: link(name), "aria-current": name === (WITHIN[view] ?? view) && "page" }, text),
    );
  const themes = [
    ["", t("System")],
    ["light", t("Light")],
    ["dark", t("Dark")],
  ];
  fill(
    byId("side"),
    h("button.button.skip", { onclick: () => byId("view").focus() }, t("Skip to the content")),
    h(".brand", h("img", { src: "explorer/icon.svg", alt: "" }), "affectgraph"),
    opensMemory() && h("p.whose", t("Memory of {user}", { user: whose() })),
    h("nav", { "aria-label": t("Sections") }, entries),
    h(
      ".settings",
      preference(
        t("Language"),
        "language",
        language,
        [
          ["en", "English"],
          ["zh", "中文"],
        ],
        reload,
      ),
      preference(t("Theme"), "theme", localStorage.getItem("theme"), themes, redrawCharts),
      access.scopes.length && button(t("Sign out"), signOut, "plain"),
    ),
  );
}
