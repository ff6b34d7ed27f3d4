// Every conversation, a page at a time.

import { changed } from "../address.js";
import { call } from "../api.js";
import { h } from "../dom.js";
import { endOf, field, filters, input, projectField, select, startOf } from "../forms.js";
import { conversations, heading, offsetOf, pager, rows, scenarioRow } from "../parts.js";
import { ENDINGS, TONES, t } from "../words.js";

const PAGE = 50;
const KEPT = { pinned: { pinned: true }, archived: { cold: true } };
const ORDERS = [
  ["", t("Latest first")],
  ["longest", t("Longest first")],
  ["worst", t("Worst first")],
];

/** `only` holds the filters of the overview's count or bar that led here, as JSON. */
export async function conversationList(given) {
  const { project, domain, client, ending, tone, order, words, only } = given;
  const offset = offsetOf(given.page, PAGE);
  const [found, clients] = await Promise.all([
    call("explorer/listing", {
      ...JSON.parse(only ?? "{}"),
      ...(project && { project }),
      ...{ domain, client, ending, tone, order, words, offset, limit: PAGE },
      ...{ since: startOf(given.since), until: endOf(given.until), ...KEPT[given.kept] },
    }),
    call("explorer/clients"),
  ]);
  const none = Object.keys(given).some((name) => name !== "user")
    ? t("No conversation matches.")
    : t("The memory is empty.");
  const choice = (label, name, options) =>
    field(label, select(name, given[name], [["", t("Any")], ...options]));
  return [
    heading(t("Conversations"), conversations(found.total)),
    only &&
      h(
        "p.notice",
        t("These are of the time and the projects that you chose in the overview."),
        " ",
        h("a", { href: changed({ only: null, page: null }) }, t("Show the rest too")),
      ),
    filters(
      field(t("Title holds"), input("words", words, { type: "search" })),
      projectField(project),
      domain && choice(t("Domain"), "domain", []),
      clients.length &&
        choice(
          t("Client"),
          "client",
          clients.map((name) => [name, name]),
        ),
      choice(t("How it went"), "tone", Object.entries(TONES)),
      choice(t("Ending"), "ending", Object.entries(ENDINGS)),
      choice(t("Kept as"), "kept", [
        ["pinned", t("Pinned")],
        ["archived", t("Archived")],
      ]),
      field(t("From"), input("since", given.since, { type: "date" })),
      field(t("Until"), input("until", given.until, { type: "date" })),
      field(t("Order"), select("order", order, ORDERS)),
    ),
    h(".card", rows(found.scenarios, scenarioRow, none)),
    pager(offset, PAGE, found.total),
  ];
}
