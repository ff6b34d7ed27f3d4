// Each domain's trust: what moved it, how that spread, and what to do about it.

import { link } from "../address.js";
import { call } from "../api.js";
import { trustChart } from "../charts.js";
import { folded, h } from "../dom.js";
import * as parts from "../parts.js";
import { day, percent, t, told } from "../words.js";

const DIMENSIONS = {
  trust: t("Trust"),
  satisfaction: t("Satisfaction"),
  patience: t("Patience"),
  expectation: t("Expectation"),
};
const STRATEGIES = {
  acknowledge_limitation: t("Trust is low"),
  shorten_response: t("Patience is low"),
  repair_outcome: t("Satisfaction is low and falling"),
};

async function spread(cause) {
  const reached = await call("explorer/spread", {
    scenario: cause.scenario_id,
    event: cause.event_id,
  });
  const domains = reached.filter(({ kind }) => kind === "domain");
  const names = new Set(domains.map(({ id }) => id));
  const route = ({ path }) =>
    [t("This conversation"), ...path.filter((id) => names.has(id)).map(told)].join(" → ");
  const others = reached.length - domains.length;
  return h(
    ".spread",
    domains.map((one) => parts.meter(route(one), one.reach)),
    others &&
      parts.facts(
        t("It also reached {n} open conversation.|It also reached {n} open conversations.", {
          n: others,
        }),
      ),
  );
}

function causeRow(cause) {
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
    folded("more", t("How it spread"), () =>
      spread(cause).catch((error) => h("p.problem", error.message)),
    ),
  ];
}

function advice({ strategies, state }, hanging) {
  const strategy = ({ name, actions }) => [
    h("b", STRATEGIES[name]),
    h(
      "ul",
      actions.map((action) => h("li", told(action))),
    ),
  ];
  const unresolved = link("conversations", { domain: state.domain, ending: "unresolved" });
  return parts.card(
    t("What to do"),
    strategies.length && h("p", t("What helps an agent now:")),
    parts.rows(strategies, strategy, t("Nothing needs repair now.")),
    h(
      ".actions",
      hanging && h("a.button", { href: unresolved }, t("See {n} left unresolved", { n: hanging })),
      h("a.button", { href: link("lessons") }, t("Teach a lesson")),
    ),
  );
}

export async function trust(given) {
  const used = (await call("domains"))
    .filter((one) => one.scenarios)
    .sort((a, b) => b.scenarios - a.scenarios);
  const domain = given.domain ?? used[0]?.name;
  const top = parts.heading(
    t("Trust"),
    t("How each kind of work stands. It moves with every turn, and returns to rest in time."),
  );
  if (!domain) return [top, parts.nothing(t("The memory is empty."))];
  const [why, lines, hanging] = await Promise.all([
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
  return [
    top,
    h(".tabs", used.map(tab)),
    h(
      ".columns",
      parts.card(
        t("{domain}, now", { domain: told(domain) }),
        Object.entries(DIMENSIONS).map(([name, label]) => parts.meter(label, why.state[name])),
      ),
      advice(why, hanging.total),
    ),
    Object.hasOwn(lines, domain) && parts.card(t("Trust over time"), trustChart(lines[domain])),
    parts.card(
      t("Causes"),
      why.earlier.length &&
        h("p.lead", t("It is back at rest. These moved it most at the time, in points of 100.")),
      parts.rows(causes, causeRow, t("Nothing has moved it.")),
    ),
  ];
}
