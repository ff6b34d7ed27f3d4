// Every conversation, the latest first, a page at a time.

import { call } from "../api.js";
import { h } from "../dom.js";
import { endOf, field, filters, input, projectField, select, startOf } from "../forms.js";
import { conversations, heading, offsetOf, pager, rows, scenarioRow } from "../parts.js";
import { ENDINGS, t } from "../words.js";

const PAGE = 50;
const KEPT = { pinned: { pinned: true }, archived: { cold: true } };

export async function conversationList(given) {
  const { project, domain, ending, words } = given;
  const offset = offsetOf(given.page, PAGE);
  const span = { since: startOf(given.since), until: endOf(given.until) };
  const [found, projects] = await Promise.all([
    call("explorer/listing", {
      project,
      domain,
      ending,
      words,
      offset,
      limit: PAGE,
      ...span,
      ...KEPT[given.kept],
    }),
    call("projects"),
  ]);
  const any = ["", t("Any")];
  return [
    heading(t("Conversations"), conversations(found.total)),
    filters(
      field(t("Title holds"), input("words", words, { type: "search" })),
      projectField(projects, project),
      domain && field(t("Domain"), select("domain", domain, [any])),
      field(t("Ending"), select("ending", ending, [any, ...Object.entries(ENDINGS)])),
      field(
        t("Kept as"),
        select("kept", given.kept, [any, ["pinned", t("Pinned")], ["archived", t("Archived")]]),
      ),
      field(t("From"), input("since", given.since, { type: "date" })),
      field(t("Until"), input("until", given.until, { type: "date" })),
    ),
    h(".card", rows(found.scenarios, scenarioRow, t("No conversation matches."))),
    pager(offset, PAGE, found.total),
  ];
}
