// Written by `affectgraph connect`, and removed by `affectgraph disconnect`.
import { execFile } from "node:child_process";
import { homedir } from "node:os";
import { join, resolve } from "node:path";

const HOOK = [/* hook */];
const EVENTS = { "session.idle": "Stop", "session.compacted": "PostCompact" };
const data = join(process.env.XDG_DATA_HOME || join(homedir(), ".local", "share"), "opencode");
const transcript_path = resolve(data, process.env.OPENCODE_DB || "opencode.db");

// Gives the briefing, or nothing. It never fails.
function hook(event) {
  return new Promise((done) => {
    const child = execFile(HOOK[0], HOOK.slice(1), { timeout: 10000 }, (_, output) => done(output));
    child.stdin.on("error", () => {});
    child.stdin.end(JSON.stringify({ ...event, transcript_path }));
  })
    .then((output) => JSON.parse(output).hookSpecificOutput.additionalContext)
    .catch(() => "");
}

export const Affectgraph = async ({ directory: cwd }) => ({
  "chat.message": async ({ sessionID }, { message, parts }) => {
    const typed = parts.filter((part) => part.type === "text" && !part.synthetic);
    const prompt = typed.map((part) => part.text).join("\n");
    const text = await hook({ hook_event_name: "UserPromptSubmit", session_id: sessionID, cwd, prompt });
    if (text && parts.length) {
      const id = `${parts.at(-1).id}a`;
      parts.push({ id, sessionID, messageID: message.id, type: "text", text, synthetic: true });
    }
  },
  event: async ({ event }) => {
    if (event.type in EVENTS) {
      await hook({ hook_event_name: EVENTS[event.type], session_id: event.properties.sessionID, cwd });
    }
  },
});
