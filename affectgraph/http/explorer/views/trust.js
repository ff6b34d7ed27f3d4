// Each domain's trust: what moved it, how that spread, and what to do about it.

import { link } from "../address.js";
import { call } from "../api.js";
import { trustChart } from "../charts.js";
import { folded, h } from "../dom.js";
import * as parts from "../parts.js";
import { day, percent, t, titleOf, told } from "../words.js";

const DIMENSIONS = {
  trust: t("Trust"),
  satisfaction: t("Satisfaction"),
  patience: t("Patience"),
  expectation: t("Expectation"),
};
const BELOW = 0.05;
const STRATEGIES = {
  acknowledge_limitation: t("Trust is low"),
  shorten_response: t("Patience is low"),
  repair_outcome: t("Satisfaction is low and falling"),
};

async function byId(ids) {
  const { scenarios } = await call("explorer/listing", { ids, limit: 200 });
  return new Map(scenarios.map((one) => [one.id, one]));
}

async function spread(cause) {
  const reached = await call("explorer/spread", {
    scenario: cause.scenario_id,
    event: cause.event_id,
  });
  const domains = reached.filter(({ kind }) => kind === "domain");
  const names = new Set(domains.map(({ id }) => id));
  const route = ({ path }) =>
    [t("This conversation"), ...path.filter((id) => names.has(id)).map(told)].join(" → ");
  const others = reached.filter(({ kind, id }) => kind === "scenario" && id !== cause.scenario_id);
  const known = await byId(others.map(({ id }) => id));
  return h(
    ".spread",
    domains.map((one) => parts.meter(route(one), one.reach)),
    others
      .filter(({ id }) => known.has(id))
      .map((one) => parts.meter(`${route(one)} → “${titleOf(known.get(one.id))}”`, one.reach)),
  );
}

function causeRow(cause, scenario, domain) {
  const changes = Object.entries(cause.moved)
    .filter(([, amount]) => Math.abs(amount) >= 0.0005)
    .map(([name, amount]) =>
      h(
        `span.chip.${amount < 0 ? "bad" : "good"}`,
        `${DIMENSIONS[name]} ${amount < 0 ? "−" : "+"}${Math.abs(amount * 100).toFixed(1)}`,
      ),
    );
  const what = cause.cause.split(", ").map(told).join(", ");
  return [
    parts.quote(
      cause.quote || what,
      cause.scenario_id,
      { event: cause.event_id },
      day(cause.at),
      what,
      ...changes,
    ),
    scenario &&
      parts.facts(
        parts.titleLink(scenario, { event: cause.event_id }),
        scenario.domain === domain
          ? told(domain)
          : h("span.chip.outline", t("spread from {domain}", { domain: told(scenario.domain) })),
      ),
    folded("more", t("How it spread"), () =>
      spread(cause).catch((error) => h("p.problem", error.message)),
    ),
  ];
}

function advice({ strategies, state }, hanging, rest) {
  const strategy = ({ name, actions }) => [
    h("b", STRATEGIES[name]),
    h(
      "ul",
      actions.map((action) => h("li", told(action))),
    ),
  ];
  const calm =
    state.trust < rest - BELOW
      ? t("Trust is below its resting level. Work that goes well restores it, and so does time.")
      : t("Nothing needs repair now.");
  const unresolved = link("conversations", { domain: state.domain, ending: "unresolved" });
  return parts.card(
    t("What to do"),
    strategies.length && h("p", t("What helps an agent now:")),
    parts.rows(strategies, strategy, calm),
    h(
      ".actions",
      hanging && h("a.button", { href: unresolved }, t("See {n} left unresolved", { n: hanging })),
      h("a.button", { href: link("lessons") }, t("All lessons")),
    ),
  );
}

export async function trust(given) {
  const used = (await call("domains"))
    .filter((one) => one.scenarios)
    .sort(
      (a, b) =>
        Math.round(100 * a.state.trust) - Math.round(100 * b.state.trust) ||
        b.scenarios - a.scenarios,
    );
  const domain = given.domain ?? used[0]?.name;
  const top = parts.heading(
    t("Trust"),
    t("How each kind of work stands. It moves with every turn, and returns to rest in time."),
  );
  if (!domain) return [top, parts.nothing(t("The memory is empty."))];
  const [why, { lines, rest }, hanging] = await Promise.all([
    call("why", { domain, limit: 6 }),
    call("explorer/trust_history", { now: new Date() }),
    call("explorer/listing", { domain, ending: "unresolved", limit: 1 }),
  ]);
  const tab = ({ name, state, scenarios }) =>
    h(
      "a.tab",
      { href: link("trust", { domain: name }), "aria-current": name === domain && "true" },
      h("span", told(name)),
      h("b", percent(state.trust)),
      h("small", parts.conversations(scenarios)),
    );
  const causes = why.causes.length ? why.causes : why.earlier;
  const known = await byId(causes.map((cause) => cause.scenario_id));
  return [
    top,
    h(".tabs", used.map(tab)),
    h(
      ".columns",
      parts.card(
        t("{domain}, now", { domain: told(domain) }),
        Object.entries(DIMENSIONS).map(([name, label]) => parts.meter(label, why.state[name])),
        parts.facts(
          t("With nothing to move it, trust rests at {share}.", { share: percent(rest) }),
        ),
      ),
      advice(why, hanging.total, rest),
    ),
    Object.hasOwn(lines, domain) &&
      parts.card(t("Trust over time"), trustChart(lines[domain], rest)),
    parts.card(
      t("Causes"),
      why.earlier.length &&
        h("p.lead", t("It is back at rest. These moved it most at the time, in points of 100.")),
      parts.rows(
        causes,
        (cause) => causeRow(cause, known.get(cause.scenario_id), domain),
        t("Nothing has moved it."),
      ),
    ),
  ];
}
