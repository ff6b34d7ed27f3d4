// Written by `affectgraph connect`, and removed by `affectgraph disconnect`.
import { execFile } from "node:child_process";
import { homedir } from "node:os";
import { join, resolve } from "node:path";

const HOOK = [/* hook */];
const CALL_HOOK = [/* call hook */];
const TOOLS = ["bash", "edit", "write", "multiedit", "patch", "apply_patch"];
const EVENTS = { "session.idle": "Stop", "session.compacted": "PostCompact" };
const data = join(process.env.XDG_DATA_HOME || join(homedir(), ".local", "share"), "opencode");
const transcript_path = resolve(data, process.env.OPENCODE_DB || "opencode.db");

// Gives what the hook has to say, which may be nothing. It never fails.
function hook(event, [program, ...words] = HOOK) {
  return new Promise((done) => {
    const child = execFile(program, words, { timeout: 10000 }, (_, output) => done(output));
    child.stdin.on("error", () => {});
    child.stdin.end(JSON.stringify({ ...event, transcript_path }));
  })
    .then((output) => JSON.parse(output).hookSpecificOutput ?? {})
    .catch(() => ({}));
}

export const Affectgraph = async ({ directory: cwd }) => ({
  "chat.message": async ({ sessionID }, { message, parts }) => {
    const typed = parts.filter((part) => part.type === "text" && !part.synthetic);
    const prompt = typed.map((part) => part.text).join("\n");
    const said = await hook({ hook_event_name: "UserPromptSubmit", session_id: sessionID, cwd, prompt });
    const text = said.additionalContext;
    if (text && parts.length) {
      const id = `${parts.at(-1).id}a`;
      parts.push({ id, sessionID, messageID: message.id, type: "text", text, synthetic: true });
    }
  },
  "tool.execute.before": async ({ tool, sessionID }, { args }) => {
    if (!TOOLS.includes(tool)) return;
    const call = { session_id: sessionID, cwd, tool_name: tool, tool_input: args };
    const said = await hook({ hook_event_name: "PreToolUse", ...call }, CALL_HOOK);
    if (said.permissionDecision === "deny") throw new Error(said.permissionDecisionReason);
  },
  "tool.execute.after": async ({ tool, sessionID, args }, result) => {
    if (!TOOLS.includes(tool)) return;
    const call = { session_id: sessionID, cwd, tool_name: tool, tool_input: args };
    const tool_response = { output: result.output, exit: result.metadata?.exit };
    const said = await hook({ hook_event_name: "PostToolUse", ...call, tool_response }, CALL_HOOK);
    if (said.additionalContext) result.output += `\n\n${said.additionalContext}`;
  },
  event: async ({ event }) => {
    if (event.type in EVENTS) {
      await hook({ hook_event_name: EVENTS[event.type], session_id: event.properties.sessionID, cwd });
    }
  },
});
