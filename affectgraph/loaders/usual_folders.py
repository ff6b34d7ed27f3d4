"""Where the coding agents keep their transcripts."""

import os
from pathlib import Path


def usual_folders() -> list[Path]:
    def home(variable: str, default: str) -> Path:
        return Path(os.environ.get(variable) or Path.home() / default)

    codex = home("CODEX_HOME", ".codex")
    return [
        home("CLAUDE_CONFIG_DIR", ".claude") / "projects",
        codex / "sessions",
        codex / "archived_sessions",
        Path(
            os.environ.get("PI_CODING_AGENT_SESSION_DIR")
            or home("PI_CODING_AGENT_DIR", ".pi/agent") / "sessions"
        ),
    ]
