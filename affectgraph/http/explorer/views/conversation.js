// One conversation, whole, as a chat: its topics, its messages, and its tool calls folded.

import { link, note } from "../address.js";
import { call, may } from "../api.js";
import { folded, h, isNarrow } from "../dom.js";
import { button } from "../forms.js";
import * as parts from "../parts.js";
import { prose } from "../prose.js";
import { ENDINGS, day, moment, shorten, t, titleOf, toneOf, told } from "../words.js";
import { actions, correctFeeling, eraseMessage } from "./correcting.js";
import { reflectButton, story } from "./story.js";
import { strip } from "./strip.js";
import { toldHere } from "./told.js";

const NOTES = {
  interrupt: t("You interrupted the agent"),
  rejection: t("You refused a tool call"),
  title: t("Named"),
  observation: t("Observed"),
  open: t("Opened"),
  close: t("Closed"),
  transition: t("State changed"),
  expect: t("Expected"),
  settled: t("A promise was settled"),
  deadline: t("A deadline came"),
  signal: t("Signal sent"),
  feel: t("Feeling given"),
  link: t("Linked by hand"),
  state: t("Session state changed"),
  correction: t("Put right by you"),
};

/** The event that a link points to: by its id, its topic or its time. */
function targetOf({ events, topics }, given) {
  const first = topics.find(({ number }) => String(number) === given.topic)?.first;
  const atTime = events.filter(({ at }) => at === given.at);
  return (
    events.find(({ id, position }) => id === given.event || position === first) ??
    atTime.find(({ role }) => role === "user") ??
    atTime[0]
  );
}

/** Tool calls in a row make one block. Any other event is a block by itself. */
function blocksOf({ events, topics }) {
  const starts = new Set(topics.map(({ first }) => first));
  const blocks = [];
  for (const event of events) {
    const last = blocks.at(-1);
    if (event.role === "tool" && last?.[0].role === "tool" && !starts.has(event.position))
      last.push(event);
    else blocks.push([event]);
  }
  return blocks;
}

function toolCalls(events, target) {
  const failed = events.filter((event) => event.is_error).length;
  const names = shorten(
    [...new Set(events.map((event) => event.name).filter(Boolean))].join(", "),
    60,
  );
  const summary = [
    t("{n} tool call|{n} tool calls", { n: events.length }),
    h("span.names", names),
    failed && h("span.chip.bad", t("{n} failed", { n: failed })),
  ];
  const one = (event) =>
    h(
      `.call${event === target ? ".target" : ""}`,
      h(
        "div",
        h("b", event.name ?? t("Tool")),
        event.is_error && h("span.chip.bad", t("failed")),
        event.target && h("code", event.target),
      ),
      event.text && prose(event.text, { open: event === target }),
    );
  return folded("tools", summary, () => events.map(one), events.includes(target));
}

/** An agent that goes on after its own message is not named again. */
function message(event, html, felt, open, before, startsTopic) {
  const isUsers = event.role === "user";
  const label = felt.find(({ whose }) => whose === "user")?.label ?? "neutral";
  const change = { title: t("Correct this feeling"), onclick: () => correctFeeling(event, label) };
  const chip = may("write")
    ? h(`button.chip.${toneOf(label)}`, change, t(label))
    : parts.feeling(label);
  return h(
    isUsers ? ".message.user" : ".message.agent",
    (isUsers || startsTopic || before?.role !== event.role) &&
      h(
        ".facts",
        h("b", event.name ?? (isUsers ? t("You") : t("Agent"))),
        h("time", moment(event.at)),
        felt.some(({ gap }) => gap.type === "correction") &&
          h("span.chip.outline.bad", t("correction")),
        isUsers && chip,
      ),
    h(".bubble", prose(event.text, { html, open })),
    may("erase") &&
      button(t("Erase this message"), () => eraseMessage(event, before), "plain.erase"),
  );
}

/** What a correction changed, in words. */
const changesOf = ({ label, ending, title, domain, project }) =>
  [
    [t("Feeling"), label && t(label)],
    [t("Ending"), ENDINGS[ending]],
    [t("Title"), title],
    [t("Domain"), domain && told(domain)],
    [t("Project"), project === "" ? t("No project") : project],
  ].map(([name, value]) => value && h("b", `${name}${t(": ")}${value}`));

const aside = (event, felt) =>
  h(
    ".aside",
    h("span", NOTES[event.kind] ?? event.kind),
    event.data.state && h("b", event.data.state),
    felt.map(({ label }) => parts.feeling(label)),
    event.kind === "correction" ? changesOf(event.data) : event.text && prose(event.text),
  );

const topicName = (topic) => h("span", parts.withCode(topic.title || day(topic.started_at)));

function topicList(topics, jump) {
  const row = (topic) => [
    h("button.plain", { onclick: () => jump(topic) }, topicName(topic)),
    parts.facts(topic.feeling && parts.feeling(topic.feeling), parts.ending(topic.ending)),
  ];
  const list = folded(
    "topics",
    t("{n} topic|{n} topics", { n: topics.length }),
    () => parts.rows(topics, row),
    !isNarrow(),
  );
  return h("aside", { "aria-label": t("Topics") }, list);
}

export async function conversation(given) {
  const whole = await call("explorer/conversation", { scenario: given.id ?? "" });
  const [scenario, lines] = [whole.scenario, Map.groupBy(whole.told, (line) => line.after)];
  const { events, topics } = scenario;
  const target = targetOf(scenario, given);
  const emotions = Map.groupBy(scenario.emotions, (emotion) => emotion.event_id);
  const starts = new Map(topics.length > 1 ? topics.map((topic) => [topic.first, topic]) : []);
  let before; // the last event that is no tool call
  const blocks = blocksOf(scenario).map((own) => {
    const [first, isTarget] = [own[0], own.includes(target)];
    const felt = own.flatMap(({ id }) => emotions.get(id) ?? []);
    const topic = starts.get(first.position);
    const node = h(
      "li",
      { id: `event-${first.id}`, tabindex: -1, "data-anchor": true, "data-here": isTarget },
      topic && h("h2.topic", topicName(topic), parts.ending(topic.ending)),
      first.role === "tool"
        ? toolCalls(own, target)
        : first.kind === "message"
          ? message(first, whole.html[first.id], felt, isTarget, before, Boolean(topic))
          : aside(first, felt),
      toldHere(own.flatMap(({ id }) => lines.get(id) ?? [])),
    );
    if (first.role !== "tool") before = first;
    return { node, first, felt };
  });
  const chat = h(
    "ol.chat",
    blocks.map(({ node }) => node),
  );
  const keepPlace = ({ first }) => note({ event: first.id, topic: null, at: null });
  const jump = ({ node, first }) => {
    chat.querySelector("[data-here]")?.removeAttribute("data-here");
    node.dataset.here = "";
    node.scrollIntoView();
    keepPlace({ first });
  };
  const toTopic = (topic) => {
    const block = blocks.find(({ first }) => first.position >= topic.first);
    jump(block);
    block.node.focus({ preventScroll: true });
  };
  return [
    parts.heading(titleOf(scenario), null),
    h(
      ".about",
      parts.facts(
        parts.held(scenario),
        parts.inProject(scenario.project),
        scenario.client,
        scenario.branch,
        parts.turns(
          events.filter(({ role, kind }) => role === "user" && kind === "message").length,
        ),
        h("a", { href: link("trust", { domain: scenario.domain }) }, told(scenario.domain)),
        parts.ending(scenario.ending),
        scenario.pinned && h("span.chip.calm", t("Pinned")),
        scenario.cold && h("span.chip.calm", t("Archived")),
      ),
      h(
        ".actions",
        h("a.button", { href: link("thread", { id: scenario.id }) }, t("Thread")),
        reflectButton(t("Write its note"), scenario.id),
        actions(scenario),
      ),
    ),
    story(scenario),
    strip(blocks, jump, keepPlace),
    h(".reading", topics.length > 1 && topicList(topics, toTopic), chat),
  ];
}
