// The first run, and any later import: what was found on this machine, or files that are chosen.

import { link } from "../address.js";
import { call, may, send } from "../api.js";
import { fill, folded, h } from "../dom.js";
import { button, check, field, input, select } from "../forms.js";
import { card, command, conversations, facts, heading, rows } from "../parts.js";
import { megabytes, number, t, told } from "../words.js";

const pause = () => new Promise((resolve) => setTimeout(resolve, 400));

/** Show the server's progress for as long as `job` runs. */
async function watched(job, status, what) {
  const [label, bar] = [h("p", what), h("progress", { "aria-label": t("Importing") })];
  fill(
    status,
    card(
      t("Importing"),
      label,
      bar,
      facts(t("You can look around meanwhile, but keep this tab open.")),
    ),
  );
  status.scrollIntoView({ block: "nearest" });
  let running = true;
  const ended = job.finally(() => (running = false));
  ended.catch(() => {});
  while (running) {
    const [stage, done, total] = (await call("explorer/progress").catch(() => null)) ?? [];
    if (total) {
      Object.assign(bar, { max: total, value: done });
      fill(
        label,
        [what, `${told(stage)}${t(": ")}${number(done)} / ${number(total)}`]
          .filter(Boolean)
          .join(" · "),
      );
    }
    await Promise.race([pause(), ended]);
  }
  return ended;
}

/** Say what an export holds that was erased here, and offer to bring it back. */
function offer({ path, scenarios, messages, lessons, boundaries }, revive) {
  return h(
    ".stack",
    h("p", t("{path} holds what was erased here:", { path })),
    facts(
      scenarios && conversations(scenarios),
      messages && t("{n} message|{n} messages", { n: messages }),
      lessons && t("{n} taught lesson|{n} taught lessons", { n: lessons }),
      boundaries && t("{n} boundary|{n} boundaries", { n: boundaries }),
    ),
    h(
      ".actions",
      button(t("Bring it back"), () => revive(path)),
    ),
  );
}

function outcome(reports, revive) {
  const sum = (name) => reports.reduce((total, report) => total + (report[name] ?? 0), 0);
  const skipped = reports.flatMap((report) => report.skipped);
  const [faults, expected] = [true, false].map((error) =>
    skipped.filter((one) => one.error === error),
  );
  const notes = reports.filter((report) => report.files).flatMap((report) => report.notes);
  const line = ({ path, line: at, reason }) => [h("b", at ? `${path}:${at}` : path), " ", reason];
  const counts = { count: conversations(sum("scenarios")), n: sum("events") };
  const erased = revive ? reports.flatMap((report) => report.revivable ?? []) : [];
  return card(
    sum("events") || sum("lessons")
      ? t("Imported")
      : faults.length || erased.length
        ? t("Nothing was imported")
        : t("Nothing was new"),
    sum("events") && h("p", t("New: {count} and {n} event.|New: {count} and {n} events.", counts)),
    sum("lessons") && h("p", t("{n} taught lesson|{n} taught lessons", { n: sum("lessons") })),
    erased.map((one) => offer(one, revive)),
    faults.length && h(".problem", h("p", t("These could not be read:")), rows(faults, line)),
    notes.length && rows(notes, (note) => note),
    expected.length &&
      folded("more", t("{n} left out", { n: expected.length }), () => rows(expected, line)),
    sum("events") &&
      h(
        ".actions",
        h(
          "a.button.primary",
          { href: link("overview", { period: "all" }) },
          t("Go to the overview"),
        ),
      ),
  );
}

async function upload(files, options, status, more = []) {
  const nameOf = (file) => file.webkitRelativePath || file.name;
  const given = [...new FormData(options)].filter(([, value]) => value);
  const query = given.flatMap(([name, value]) => value.split(",").map((one) => [name, one.trim()]));
  const reports = [];
  for (const file of files.toSorted((a, b) => a.lastModified - b.lastModified)) {
    const name = nameOf(file);
    const job = send("import", file, {
      type: "application/octet-stream",
      query: [["name", name], ...query, ...more],
    });
    const what =
      files.length > 1 ? `${file.name} (${reports.length + 1} / ${files.length})` : file.name;
    reports.push(
      await watched(
        job.then((response) => response.json()),
        status,
        what,
      ).catch((error) => ({ skipped: [{ path: name, reason: error.message, error: true }] })),
    );
  }
  const revive = (path) =>
    upload([files.find((file) => nameOf(file) === path)], options, status, [["revive", "true"]]);
  fill(status, outcome(reports, revive));
}

function foundHere(found, status) {
  const form = h(
    "form",
    rows(found, ({ client, place, files, bytes }) => [
      check(client, "places", true, place),
      facts(t("{n} file|{n} files", { n: files }), megabytes(bytes), place),
    ]),
  );
  const start = async () => {
    const job = call("explorer/import_found", { places: new FormData(form).getAll("places") });
    fill(
      status,
      await watched(job, status, "").then(
        (report) => outcome([report]),
        (error) => h("p.problem", error.message),
      ),
    );
  };
  return card(
    t("Found on this machine"),
    form,
    h(".actions", button(t("Import these"), start, "button.primary")),
  );
}

function chooser(status) {
  const options = h(
    "form.stack",
    field(t("Columns, as in text=Body, role=Author"), input("column")),
    field(t("Speakers who are the user"), input("user_is")),
    field(t("Speakers who are the agent"), input("agent_is")),
    field(
      t("03/04 means"),
      select("date_order", "", [
        ["", t("Work it out")],
        ["dmy", t("3 April")],
        ["mdy", t("March 4")],
      ]),
    ),
  );
  const take = (files) => files.length && upload([...files], options, status);
  const picker = (text, more) => {
    const chosen = ({ target }) => {
      take(target.files);
      target.value = "";
    };
    return h(
      "label.button",
      h("input.unseen", { type: "file", multiple: true, onchange: chosen, ...more }),
      text,
    );
  };
  const dropped = (event) => {
    event.preventDefault();
    take(event.dataTransfer.files);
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
    h("details.more", h("summary", t("Options for tables")), options),
  );
}

export async function importing() {
  if (!may("write"))
    return heading(t("The memory is empty."), t("This token can only read, so it cannot import."));
  const [found, { total }] = await Promise.all([
    call("explorer/found"),
    call("explorer/listing", { limit: 1 }),
  ]);
  const status = h("div", { "aria-live": "polite" });
  return h(
    ".narrow",
    heading(
      total ? t("Import") : t("Start with your history"),
      t(
        "Past conversations give the memory its lessons. Secrets are redacted before anything is stored.",
      ),
    ),
    status,
    found.length && foundHere(found, status),
    chooser(status),
    card(
      t("From now on"),
      h("p", t("Connect your coding agents, and they are briefed and remembered as you work.")),
      command("affectgraph connect"),
    ),
  );
}
