// For an operator: every user, and how the service has gone for them.

import { changed, link } from "../address.js";
import { call, may } from "../api.js";
import { folded, h } from "../dom.js";
import { field, filters, select } from "../forms.js";
import { facts, heading, meter, offsetOf, quote, rows } from "../parts.js";
import { day, t } from "../words.js";

const PAGE = 25,
  SHOWN_SIGNS = 3;
const SIGNS = {
  leaving: t("Spoke of leaving"),
  came_back: t("Came back with the same problem"),
  asked_for_person: t("Asked for a person"),
  promise_broken: t("A promise was broken"),
  promise_due: t("A promise is due"),
  unhappy: t("Left unhappy"),
  distrust: t("Lost trust"),
};
const ORDERS = [
  ["standing", t("Worst first")],
  ["recent", t("Latest first")],
  ["name", t("By name")],
];

function standing({ user, score, last_at: lastAt, signs }) {
  const sign = (own) => {
    const [{ quote: words, scenario_id: id, at }] = own;
    const kinds = [...new Set(own.map(({ kind }) => SIGNS[kind]))].join(t("; "));
    return may("read")
      ? quote(words || kinds, id, { user, at }, words && kinds, day(at))
      : facts(kinds, day(at), words);
  };
  const shown = [...Map.groupBy(signs, (one) => `${one.scenario_id} ${one.quote}`).values()];
  const rest = shown.splice(SHOWN_SIGNS);
  return h(
    ".standing",
    h(
      "div",
      may("read") ? h("a.title", { href: link("overview", { user }) }, user) : h("b", user),
      facts(lastAt && t("last active {day}", { day: day(lastAt) })),
      meter(t("Standing"), score),
    ),
    h(
      "div",
      signs.length ? shown.map(sign) : facts(t("Nothing amiss")),
      rest.length && folded("more", t("{n} more", { n: rest.length }), () => rest.map(sign)),
    ),
  );
}

export async function users(given) {
  const offset = offsetOf(given.page, PAGE);
  const asked = {
    signs: given.sign ? [given.sign] : [],
    order: given.order,
    offset,
    limit: PAGE + 1,
  };
  const found = await call("standings", asked);
  const step = (by, text) =>
    h("a.button", { href: changed({ page: offset / PAGE + 1 + by }) }, text);
  return [
    heading(
      t("Users"),
      t("A standing describes how the service has gone, and not the person."),
      filters(
        field(t("Sign"), select("sign", given.sign, [["", t("Any")], ...Object.entries(SIGNS)])),
        field(t("Order"), select("order", given.order, ORDERS)),
      ),
    ),
    h(".card", rows(found.slice(0, PAGE), standing, t("No user matches."))),
    h(".pager", offset && step(-1, t("Previous")), found.length > PAGE && step(1, t("Next"))),
  ];
}
