// The page's language. Text is written in English, and `zh.json` has the Chinese for each piece.

export const language =
  localStorage.getItem("language") ?? (navigator.language.startsWith("zh") ? "zh" : "en");
const chinese = language === "zh" ? await (await fetch("explorer/zh.json")).json() : {};
const own = navigator.languages.find((name) => name.startsWith(language)) ?? language;
const locale = Intl.DateTimeFormat.supportedLocalesOf(own.split("@")[0])[0];

/** `t("{n} turn|{n} turns", { n })`: English gives its singular before the bar. */
export function t(text, values = {}) {
  const forms = (Object.hasOwn(chinese, text) ? chinese[text] : text).split("|");
  return forms.at(values.n === 1 ? 0 : -1).replace(/\{(\w+)\}/g, (whole, name) => {
    const value = values[name] ?? whole;
    return typeof value === "number" ? number(value) : value;
  });
}

const numbers = new Intl.NumberFormat(locale);
const days = new Intl.DateTimeFormat(locale, { dateStyle: "medium" });
const moments = new Intl.DateTimeFormat(locale, { dateStyle: "medium", timeStyle: "short" });

export const number = (value) => numbers.format(value);
export const percent = (share) => `${Math.round(share * 100)}%`;
export const megabytes = (bytes) => `${number(Math.ceil(bytes / 1e5) / 10)} MB`;
export const day = (at) => days.format(new Date(at));
export const moment = (at) => moments.format(new Date(at));

export function shorten(text, length) {
  const letters = [...text];
  return letters.length > length ? `${letters.slice(0, length - 1).join("")}…` : text;
}

const ending = (project, parts) => project.split(/[\\/]/).filter(Boolean).slice(-parts).join("/");

/** A project is a path, an address or a name. It goes by its last part, or by as many as tell it from `others`. */
export function projectName(project, others = []) {
  if (!project) return t("No project");
  const isShared = (parts) =>
    others.some(
      (other) => other && other !== project && ending(other, parts) === ending(project, parts),
    );
  const parts = [1, 2, 3].find((count) => !isShared(count));
  return (parts && ending(project, parts)) || project;
}

/** Of a name that is too long, the end says more. */
export const shortenStart = (text, length) =>
  text.length > length ? `…${text.slice(1 - length)}` : text;

export const titleOf = (scenario) => scenario.title || scenario.id || scenario.scenario_id;

export const ENDINGS = {
  smooth: t("Went smoothly"),
  resolved: t("Resolved"),
  unresolved: t("Left unresolved"),
  moved_on: t("Moved on"),
};

export const TONES = { bad: t("Went badly"), calm: t("Calm"), good: t("Went well") };

export const BAD_FEELINGS = [
  ...["frustration", "anger", "anxiety", "disappointment", "sadness"],
  ...["embarrassment", "guilt", "disgust", "confusion"],
];
export const GOOD_FEELINGS = ["anticipation", "satisfaction", "relief", "delight"];

export function toneOf(label) {
  if ([...BAD_FEELINGS, "bad"].includes(label)) return "bad";
  return [...GOOD_FEELINGS, "good"].includes(label) ? "good" : "calm";
}

const TOLD = [
  [/^both are on the branch (.*)/s, (name) => t("both are on the branch {name}", { name })],
  [/^user's (\w+)$/, (label) => t("your {feeling}", { feeling: t(label) })],
  [/^agent's (\w+)$/, (label) => t("the agent's {feeling}", { feeling: t(label) })],
];

/** One of the server's set phrases, such as an edge's reason. An unknown one stays as it is. */
export function told(phrase) {
  const [pattern, say] = TOLD.find(([one]) => one.test(phrase)) ?? [];
  if (say) return say(phrase.match(pattern)[1]);
  return Object.hasOwn(chinese, phrase) ? chinese[phrase] : phrase;
}
