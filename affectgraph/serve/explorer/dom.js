// Stored text only ever enters the page through `append`, as text.

export const $ = (id) => document.getElementById(id);

export function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children.flat().filter(Boolean));
  return node;
}

export const shorten = (text, length) => (text.length > length ? `${text.slice(0, length - 1)}…` : text);

export const day = (time) => new Date(time).toLocaleDateString(undefined, { dateStyle: "medium" });

export const clock = (time) => new Date(time).toLocaleTimeString(undefined, { timeStyle: "short" });

export const ENDINGS = { resolved: "resolved", unresolved: "unresolved", moved_on: "moved on", smooth: "no trouble" };

export function feeling({ label, valence, whose, matched }, times = 1) {
  const text = `${valence < 0 ? "▼" : "▲"} ${label}${whose === "agent" ? " (agent)" : ""}${times > 1 ? ` ×${times}` : ""}`;
  return element("span", `feeling ${valence < 0 ? "bad" : "good"}${matched ? " matched" : ""}`, text);
}

export function path(steps) {
  const runs = [];
  for (const step of steps) {
    const last = runs.at(-1);
    if (last?.step.label === step.label && last.step.whose === step.whose) last.times += 1;
    else runs.push({ step, times: 1 });
  }
  return element("span", "path", runs.flatMap((run, i) => [i ? " → " : "", feeling(run.step, run.times)]));
}
