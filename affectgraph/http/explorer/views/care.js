// The memory as a whole: its size, and importing, archiving, exporting and erasing it.

import { go, link } from "../address.js";
import { access, call, keepToken, may, send, whose } from "../api.js";
import { h } from "../dom.js";
import { ask, button, field, input } from "../forms.js";
import { card, conversations, figures, heading, rows, scenarioRow } from "../parts.js";
import { number, t } from "../words.js";

async function download() {
  const href = URL.createObjectURL(await (await send("export")).blob());
  h("a", { href, download: "affectgraph.jsonl.gz" }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

async function archiveCold() {
  const { archived } = await call("archive", { dry_run: true });
  if (!archived.length) return t("Nothing is cold enough to archive.");
  const { scenarios } = await call("explorer/listing", { ids: archived, limit: 200 });
  const more = archived.length - scenarios.length;
  return ask({
    title: t("Archive what has gone cold?"),
    content: [
      h(
        "p",
        t("{count}: long idle, and never strongly felt. Each can be restored whole.", {
          count: conversations(archived.length),
        }),
      ),
      h(".scrolling", rows(scenarios, scenarioRow), more && h("p", t("{n} more", { n: more }))),
    ],
    yes: t("Archive"),
    work: () => call("archive", { scenarios: archived }),
  });
}

async function eraseAll(stats) {
  const lessons = await call("lessons", { limit: 100_000 });
  ask({
    title: t("Erase all of this memory?"),
    content: [
      h("p", t("This cannot be undone. What goes:")),
      h(
        "ul",
        h(
          "li",
          t("{count}, with the archive and every message", {
            count: conversations(stats.hot_scenarios + stats.cold_scenarios),
          }),
        ),
        h("li", t("{n} lesson|{n} lessons", { n: lessons.length })),
        h("li", t("All feelings, trust, beliefs and sessions, and this user's tokens")),
      ),
      h(
        "p",
        t(
          "Transcripts, exports and backups on your disk are not touched. Later imports leave it out.",
        ),
      ),
      field(
        t("Type “{user}” to confirm", { user: whose() }),
        input("name", "", { required: true }),
      ),
    ],
    yes: t("Erase everything"),
    danger: true,
    work: async ({ name }) => {
      if (name.trim() !== whose().trim()) throw new Error(t("That is not the user's name."));
      const renewed = await call("explorer/erase_all");
      if (access.bound) keepToken(renewed, true);
      return t("Erased.");
    },
    then: () => go(link("overview")),
  });
}

export async function care() {
  const stats = await call("stats");
  const listed = (kept, count) => h("a", { href: link("conversations", { kept }) }, number(count));
  const task = (title, text, ...controls) => card(title, h("p", text), h(".actions", controls));
  return [
    heading(t("Care"), t("To correct, pin, archive or erase one conversation, open it.")),
    figures(
      [t("Conversations"), listed(null, stats.hot_scenarios + stats.cold_scenarios)],
      [t("Events"), number(stats.hot_events + stats.cold_events)],
      [t("Pinned"), listed("pinned", stats.pinned)],
      [t("Archived"), listed("archived", stats.cold_scenarios)],
    ),
    h(
      ".columns",
      may("write") &&
        task(
          t("Import"),
          t("Add transcripts, or an export. Only what is new is added."),
          h("a.button", { href: link("import") }, t("Import")),
        ),
      task(
        t("Export"),
        t("One file with all of this memory. An import reads it back."),
        button(t("Download"), download),
      ),
      may("write") &&
        task(
          t("Archive"),
          t("Move idle conversations out of the graph. Pinned ones stay."),
          button(t("Archive what is cold"), archiveCold),
        ),
      may("erase") &&
        task(
          t("Erase"),
          t("Remove this user and all that is known of them."),
          button(t("Erase everything"), () => eraseAll(stats), "button.warning"),
        ),
    ),
  ];
}
