// Long work that the server does apart from the page. Every view shows how far it has got.

import { link, place, refresh } from "./address.js";
import { call, may } from "./api.js";
import { byId, fill, h } from "./dom.js";
import { button, toast } from "./forms.js";
import { number, t, told } from "./words.js";

const NAMES = { import: t("Importing"), correct: t("Correcting"), reflect: t("Writing notes") };
const OUTCOMES = {
  correct: () => t("Corrected. All that followed from it was worked out again."),
  reflect: (counts) => t("Notes kept: {kept}. Refused: {refused}. Not sent: {left}.", counts),
};

/** The user's jobs by kind, as the server last listed them. */
export let jobs = {};
let timer;

export const isRunning = (own = []) => own.some((job) => !job.has_ended);

function progress(kind, own) {
  const at = own.findIndex((job) => !job.has_ended);
  const { name, stage, done, total } = own[at];
  const words = [
    name && own.length > 1 ? `${name} (${at + 1} / ${own.length})` : name,
    total && `${told(stage)}${t(": ")}${number(done)} / ${number(total)}`,
  ];
  return h(
    "div",
    h("b", NAMES[kind]),
    h("span", words.filter(Boolean).join(" · ")),
    h("progress", { "aria-label": NAMES[kind], max: total || null, value: total ? done : null }),
    kind !== "correct" && button(t("Stop"), () => watchJobs({ stop: kind })),
  );
}

function banner([kind, own]) {
  if (isRunning(own)) return progress(kind, own);
  const isUnseen = kind === "import" && !["import", "overview"].includes(place().view);
  return (
    isUnseen &&
    h("div", h("a", { href: link("import") }, t("The import has ended. Read its report.")))
  );
}

/** Ask for the jobs, and again for as long as any runs. `asked` may stop or dismiss a kind. */
export async function watchJobs(asked = {}) {
  clearTimeout(timer);
  const before = jobs;
  jobs = Object.groupBy(may("write") ? await call("explorer/jobs", asked) : [], (job) => job.kind);
  for (const [kind, say] of Object.entries(OUTCOMES)) {
    if (!jobs[kind] || isRunning(jobs[kind])) continue;
    toast(jobs[kind].find((job) => job.error)?.error ?? say(jobs[kind].at(-1).result));
    await call("explorer/jobs", { dismiss: kind });
    delete jobs[kind];
    if (["conversation", "review"].includes(place().view)) refresh();
  }
  if (!byId("work").matches(":focus-within") || !Object.values(jobs).some(isRunning))
    fill(byId("work"), Object.entries(jobs).map(banner));
  if (JSON.stringify(before) !== JSON.stringify(jobs)) dispatchEvent(new Event("jobs"));
  clearTimeout(timer);
  if (Object.values(jobs).some(isRunning))
    timer = setTimeout(() => watchJobs().catch(refresh), 400);
}
