// A conversation's story: its problems, attempts, fixes and decisions, and having a model write it.

import { call, may } from "../api.js";
import { folded, h } from "../dom.js";
import { ask, button } from "../forms.js";
import { watchJobs } from "../jobs.js";
import * as parts from "../parts.js";
import { number, t } from "../words.js";

const OPEN_TOPICS = 2;

async function reflect(scenario) {
  const cost = await call("explorer/reflection_cost", { scenario });
  if (!cost.conversations) return t("No conversation waits for a note.");
  if (!cost.model)
    return t(
      "No model is set. Set llm_url and llm_model, or ask your coding agent to catch up on its affectgraph notes.",
    );
  const { model, address } = cost;
  return ask({
    title: t("Have a model write notes?"),
    content: [
      h(
        "p",
        t("This sends parts of {count} to {model} at {address}.", {
          count: parts.conversations(cost.conversations),
          model,
          address,
        }),
      ),
      h(
        "p",
        t("That is about {sent} tokens in, and at most {back} out.", {
          sent: number(cost.tokens_in),
          back: number(cost.tokens_out),
        }),
      ),
    ],
    yes: t("Send"),
    work: () => call("explorer/reflect", { scenario }),
    then: watchJobs,
  });
}

/** With no `scenario`, it is for all that wait. */
export const reflectButton = (text, scenario) =>
  may("write") && button(text, () => reflect(scenario));

/** Each claim is a name, its words, and the event that is its evidence. */
const noted = (topic) => ({
  ...topic,
  claims: [
    [t("Summary"), topic.summary, topic.event_id],
    [t("Problem"), topic.problem, topic.event_id],
    [t("Cause"), topic.cause, topic.fix?.event_id ?? topic.event_id],
    ...topic.tried.map((text) => [t("Tried"), text, topic.event_id]),
    topic.fix && [parts.fixHeading(topic.fix), topic.fix.text, topic.fix.event_id],
    topic.check && [t("Checked by"), topic.check.quote, topic.check.event_id],
    [t("Still open"), topic.left_open, topic.last_event_id],
  ],
});

const derived = (topic) => ({
  ...topic,
  claims: [
    topic.gap && [t("At its worst"), topic.gap.reality, topic.gap_event_id],
    topic.fix && [parts.fixHeading(topic.fix), topic.fix.text, topic.fix.event_id],
  ],
});

export function story({ id, note, topics }) {
  const isNoted = note?.topics.length > 0;
  const told = isNoted ? note.topics.map(noted) : topics.filter(({ gap }) => gap).map(derived);
  const decisions = (note?.decisions ?? []).map((one) => [t("Decided"), one.text, one.event_id]);
  const claims = (all) =>
    h(
      "dl.claims",
      all
        .filter((one) => one?.[1])
        .map(([name, text, event]) => [h("dt", name), h("dd", parts.quote(text, id, { event }))]),
    );
  const part = (topic) => [
    h("h3", h("span", parts.withCode(topic.title ?? "")), parts.ending(topic.ending)),
    claims(topic.claims),
  ];
  const rest = told.splice(OPEN_TOPICS);
  if (!told.length && !decisions.length) return null;
  return parts.card(
    t("The story"),
    parts.facts(
      isNoted
        ? t("Written by {model}. Each claim links to its evidence.", { model: note.by })
        : t("Worked out from the messages, with no language model."),
    ),
    told.map(part),
    rest.length && folded("more", t("{n} more", { n: rest.length }), () => rest.map(part)),
    decisions.length && claims(decisions),
  );
}
