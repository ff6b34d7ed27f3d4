// What the agent was told at one place in a conversation, and putting a wrong line right.

import { refresh } from "../address.js";
import { call, may } from "../api.js";
import { h } from "../dom.js";
import { button } from "../forms.js";
import { quote, withCode } from "../parts.js";
import { t } from "../words.js";
import { drop, write } from "./lessons.js";

const KINDS = {
  rule: t("Rule"),
  fact: t("Fact"),
  decision: t("An earlier decision"),
  precedent: t("A similar problem"),
  strategy: t("How to recover"),
  promise: t("A promise"),
  child: t("A part of this work is in trouble"),
  standing: t("A warning"),
  ask: t("A request to use the memory"),
  handover: t("Where the work was left"),
  care: t("To take care"),
  boundary: t("Which topics are closed"),
  told: t("What it told you before"),
  episode: t("An earlier conversation"),
  hint: t("What worked before"),
  stop: t("Stopped by your rule"),
};
const OF_A_LESSON = ["rule", "fact", "stop"];

function line({ kind, lesson, ...source }) {
  const turnOff = () => call("set_check", { id: lesson.id, check: null }).then(refresh);
  return h(
    "li",
    h("b", KINDS[kind]),
    lesson && h("span", withCode(lesson.text)),
    !lesson && OF_A_LESSON.includes(kind) && h("i", t("It has since been dropped.")),
    source.scenario_id &&
      quote(
        source.quote,
        source.scenario_id,
        { event: source.event_id },
        t("Open its source, to correct or erase it"),
      ),
    lesson &&
      may("write") && [
        button(t("Edit"), () => write(lesson), "plain"),
        button(t("Drop"), () => drop(lesson), "plain"),
        kind === "stop" && lesson.check && button(t("Turn the check off"), turnOff, "plain"),
      ],
  );
}

export const toldHere = (lines) =>
  lines.length && h(".told", h("p", t("The agent was told")), h("ul", lines.map(line)));
