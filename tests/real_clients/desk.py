"""A scratch home in which the real clients run headless, with the mock as their only model."""

import json
import os
import socket
import subprocess
from pathlib import Path

from tests.real_clients.mock_model import MockModel

_CODEX = """\
# My own settings.
model = "mock"
model_provider = "mock"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false

[features]
plugins = false
apps = false

[model_providers.mock]
name = "mock"
base_url = "{url}/v1"
env_key = "MOCK_KEY"
wire_api = "responses"
"""
_GEMINI = """\
{
  // My own settings.
  "privacy": {"usageStatisticsEnabled": false},
  "telemetry": {"enabled": false},
  "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
  "security": {"auth": {"selectedType": "gemini-api-key"}},
  "model": {"name": "gemini-2.5-flash"}
}
"""
_SWITCHES = (
    *("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "DISABLE_TELEMETRY", "DISABLE_AUTOUPDATER"),
    *("DISABLE_ERROR_REPORTING", "OPENCODE_DISABLE_AUTOUPDATE", "OPENCODE_DISABLE_MODELS_FETCH"),
    *("OPENCODE_DISABLE_LSP_DOWNLOAD", "OPENCODE_DISABLE_DEFAULT_PLUGINS", "HF_HUB_OFFLINE"),
)
_ALLOWED = "--allowedTools=mcp__affectgraph__*,mcp__plugin_affectgraph_affectgraph__*"
_COMMANDS = {
    "claude-code": ["claude", _ALLOWED, "-p"],
    "codex": ["codex", "exec", "--skip-git-repo-check"],
    "gemini-cli": ["gemini", "--yolo", "-p"],
    "opencode": ["opencode", "run"],
}
_AGAIN = {"claude-code": ["--continue"], "codex": ["resume", "--last"]}


class Desk:
    def __init__(self, folder: Path):
        if [name for _, name in socket.if_nameindex()] != ["lo"]:
            raise RuntimeError("The clients need a network of their own: run `make test-clients`.")
        for name in ("claude-code", "codex", "gemini-cli", "opencode"):
            if Path("/etc", name).exists():
                raise RuntimeError(f"/etc/{name} holds settings for the whole machine.")
        self.folder, self.home, self.model = folder, folder / "home", MockModel()
        self.variables = {name: os.environ[name] for name in ("PATH", "AFFECTGRAPH_CACHE")}
        self.variables |= dict.fromkeys(_SWITCHES, "1")
        self.variables |= dict.fromkeys(("ANTHROPIC_API_KEY", "GEMINI_API_KEY", "MOCK_KEY"), "none")
        self.variables |= {
            "HOME": str(self.home),
            "LANG": "C.UTF-8",
            "SHELL": "/bin/bash",
            "ANTHROPIC_BASE_URL": self.model.url,
            "GOOGLE_GEMINI_BASE_URL": self.model.url,
            "npm_config_offline": "true",  # else OpenCode spends a minute on a package
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
            "AFFECTGRAPH_HOME": str(folder / "我的 memory"),
        }
        provider = {"options": {"baseURL": f"{self.model.url}/v1"}, "models": {"mock": {}}}
        opencode = {"model": "anthropic/mock", "provider": {"anthropic": provider}}
        for name, text in {
            ".claude/settings.json": "{}\n",
            ".codex/config.toml": _CODEX.format(url=self.model.url),
            ".gemini/settings.json": _GEMINI,
            ".config/opencode/opencode.json": json.dumps(opencode | {"share": "disabled"}),
        }.items():
            (self.home / name).parent.mkdir(parents=True, exist_ok=True)
            (self.home / name).write_text(text)

    def project(self, name):
        (self.folder / name).mkdir(exist_ok=True)
        return self.folder / name

    def run(self, *command, project="elsewhere", input=""):
        done = subprocess.run(
            command,
            cwd=self.project(project),
            env=self.variables | {"PWD": str(self.project(project))},
            input=input,
            capture_output=True,
            text=True,
            timeout=240,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def ask(self, client, project, prompt, *flags, again=False):
        """The requests that the prompt led to, but for those that only make a title.

        With `again`, it goes on with the project's last conversation.
        """
        self.model.requests.clear()
        piped = client == "opencode"  # it puts an argument in quotes
        words = [] if piped else [prompt]
        command = [*_COMMANDS[client], *(_AGAIN[client] if again else ()), *words, *flags]
        self.output = self.run(*command, project=project, input=prompt * piped)
        return [body for body in self.model.requests if body.get("tools")]
