// The first run, and any later import: what was found on this machine, or files that are chosen.

import { link } from "../address.js";
import { call, may, send } from "../api.js";
import { fill, folded, h } from "../dom.js";
import { button, check, field, input, select } from "../forms.js";
import { isRunning, jobs, watchJobs } from "../jobs.js";
import { card, command, conversations, facts, heading, rows } from "../parts.js";
import { megabytes, t } from "../words.js";

const SENT_AS = /--(encoding|column|user-is|agent-is|date-order)\b/g;
const OPTIONS = {
  encoding: t("Encoding"),
  column: t("Columns"),
  "user-is": t("Speakers who are the user"),
  "agent-is": t("Speakers who are the agent"),
  "date-order": t("03/04 means"),
};
/** What this tab has sent, by name, to send again; and the reports of what it could not send. */
const sent = new Map();
let unsent = [],
  sending = 0,
  reporting;

const failed = (path, reason) => ({ skipped: [{ path, reason, error: true }] });

/** The server names the command line's flags, and the page has fields for them. */
const forThePage = (text) => text.replace(SENT_AS, (_, name) => `“${OPTIONS[name]}”`);

/** Say what an export holds that was erased here, and offer to bring it back. */
function offer({ path, scenarios, messages, lessons, boundaries }) {
  return h(
    ".stack",
    h("p", t("{path} holds what was erased here:", { path })),
    facts(
      scenarios && conversations(scenarios),
      messages && t("{n} message|{n} messages", { n: messages }),
      lessons && t("{n} taught lesson|{n} taught lessons", { n: lessons }),
      boundaries && t("{n} boundary|{n} boundaries", { n: boundaries }),
    ),
    sent.has(path)
      ? h(
          ".actions",
          button(t("Bring it back"), () => upload([[path, sent.get(path)]], [["revive", "true"]])),
        )
      : h("p", t("To bring it back, choose the file again.")),
  );
}

function outcome(reports, again) {
  const sum = (name) => reports.reduce((total, report) => total + (report[name] ?? 0), 0);
  const skipped = reports.flatMap((report) => report.skipped);
  const [faults, expected] = [true, false].map((error) =>
    skipped.filter((one) => one.error === error),
  );
  const notes = reports.filter((report) => report.files).flatMap((report) => report.notes);
  const line = ({ path, line: at, reason }) => [
    h("b", at ? `${path}:${at}` : path),
    " ",
    forThePage(reason),
  ];
  const counts = { count: conversations(sum("scenarios")), n: sum("events") };
  const erased = reports.flatMap((report) => report.revivable ?? []);
  const retried = [...sent].filter(([name]) =>
    faults.some(({ path, reason }) => path === name && reason.match(SENT_AS)),
  );
  return card(
    sum("events") || sum("lessons")
      ? t("Imported")
      : faults.length || erased.length
        ? t("Nothing was imported")
        : t("Nothing was new"),
    sum("events") && h("p", t("New: {count} and {n} event.|New: {count} and {n} events.", counts)),
    sum("lessons") && h("p", t("{n} taught lesson|{n} taught lessons", { n: sum("lessons") })),
    erased.map(offer),
    faults.length && h(".problem", h("p", t("These could not be read:")), rows(faults, line)),
    notes.length && rows(notes, forThePage),
    expected.length &&
      folded("more", t("{n} left out", { n: expected.length }), () => rows(expected, line)),
    h(
      ".actions",
      sum("events") && [
        h(
          "a.button.primary",
          { href: link("overview", { period: "all" }), onclick: dismiss },
          t("Go to the overview"),
        ),
        h("a.button", { href: link("review"), onclick: dismiss }, t("Review what it learned")),
      ],
      retried.length && button(t("Try again with the options below"), () => again(retried)),
      button(t("Close"), dismiss),
    ),
  );
}

function dismiss() {
  unsent = [];
  return watchJobs({ dismiss: "import" }).then(() => dispatchEvent(new Event("jobs")));
}

const stay = (event) => event.preventDefault();

/** Hand files to the server, each with its name. It then imports them with no help from the page. */
async function upload(files, query) {
  if (!sending++) addEventListener("beforeunload", stay);
  await dismiss().catch(() => {});
  for (const [name, file] of files.toSorted((a, b) => a[1].lastModified - b[1].lastModified)) {
    sent.set(name, file);
    const asked = [["name", name], ["as_job", "true"], ...query];
    await send("import", file, { type: "application/octet-stream", query: asked })
      .then(() => watchJobs())
      .catch((error) => unsent.push(failed(name, error.message)));
  }
  if (!--sending) removeEventListener("beforeunload", stay);
  dispatchEvent(new Event("jobs"));
}

/** The files in what was dropped, which may be a folder. */
async function filesIn(entry) {
  if (entry.isFile)
    return [[entry.fullPath.slice(1), await new Promise((...ends) => entry.file(...ends))]];
  const [reader, found] = [entry.createReader(), []];
  for (let some; (some = await new Promise((...ends) => reader.readEntries(...ends))).length;)
    found.push(...some);
  return (await Promise.all(found.map(filesIn))).flat();
}

function foundHere(found) {
  const form = h(
    "form",
    rows(found, ({ client, place, files, bytes }) => [
      check(client, "places", true, place),
      facts(t("{n} file|{n} files", { n: files }), megabytes(bytes), place),
    ]),
  );
  const start = async () => {
    await dismiss();
    await call("explorer/import_found", { places: new FormData(form).getAll("places") });
    await watchJobs();
  };
  return card(
    t("Found on this machine"),
    form,
    h(".actions", button(t("Import these"), start, "button.primary")),
  );
}

const optionFields = () =>
  h(
    "form.stack",
    field(OPTIONS.encoding, input("encoding", "", { placeholder: "gb18030" })),
    field(OPTIONS.column, input("column", "", { placeholder: "text=Body, role=Author" })),
    field(OPTIONS["user-is"], input("user_is")),
    field(OPTIONS["agent-is"], input("agent_is")),
    field(
      OPTIONS["date-order"],
      select("date_order", "", [
        ["", t("Work it out")],
        ["dmy", t("3 April")],
        ["mdy", t("March 4")],
      ]),
    ),
  );

function chooser(take, options) {
  const picker = (text, more) => {
    const chosen = ({ target }) => {
      take([...target.files].map((file) => [file.webkitRelativePath || file.name, file]));
      target.value = "";
    };
    return h(
      "label.button",
      h("input.unseen", { type: "file", multiple: true, onchange: chosen, ...more }),
      text,
    );
  };
  const dropped = async (event) => {
    event.preventDefault();
    const entries = [...event.dataTransfer.items].map((item) => item.webkitGetAsEntry());
    take((await Promise.all(entries.filter(Boolean).map(filesIn))).flat());
  };
  return card(
    t("From files"),
    h(
      ".drop",
      { ondragover: (event) => event.preventDefault(), ondrop: dropped },
      h(
        "p",
        t(
          "Drop coding agents' transcripts, ChatGPT or Claude.ai exports, tables, or a zip of them.",
        ),
      ),
      h(
        ".actions",
        picker(t("Choose files")),
        picker(t("Choose a folder"), { webkitdirectory: true }),
      ),
    ),
    options,
  );
}

export async function importing() {
  if (!may("write"))
    return heading(t("The memory is empty."), t("This token can only read, so it cannot import."));
  const [found, { total }] = await Promise.all([
    call("explorer/found"),
    call("explorer/listing", { limit: 1 }),
  ]);
  const [status, fields] = [h("div", { "aria-live": "polite" }), optionFields()];
  const options = h("details.more", h("summary", t("Options for tables and text")), fields);
  const take = (files) => {
    const given = [...new FormData(fields)].filter(([, value]) => value);
    const query = given.flatMap(([name, value]) =>
      value.split(",").map((one) => [name, one.trim()]),
    );
    if (files.length) upload(files, query);
  };
  const report = () => {
    const own = jobs.import ?? [];
    const reports = [...own.map((job) => job.result ?? failed(job.name, job.error)), ...unsent];
    fill(status, !sending && !isRunning(own) && reports.length && outcome(reports, take));
    options.open ||= Object.values(OPTIONS).some((name) =>
      status.textContent.includes(`“${name}”`),
    );
  };
  removeEventListener("jobs", reporting);
  addEventListener("jobs", (reporting = report));
  report();
  return h(
    ".narrow",
    heading(
      total ? t("Import") : t("Start with your history"),
      t(
        "Past conversations give the memory its lessons. Secrets are redacted before anything is stored.",
      ),
    ),
    status,
    found.length && foundHere(found),
    chooser(take, options),
    card(
      t("From now on"),
      h("p", t("Connect your coding agents, and they are briefed and remembered as you work.")),
      command("affectgraph connect"),
    ),
  );
}
