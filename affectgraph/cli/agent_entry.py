"""Start the hook and the MCP server, with no heavy import unless the resident is turned off."""

import sys
from typing import Any


def run_hook(**flags: str | None) -> None:
    """Run the hook. It never fails, as some clients take that for a refusal of the prompt."""
    try:
        from affectgraph.agents.thin import hook

        hook.run(_answer_alone, **flags)
    except Exception as error:
        print(f"affectgraph hook: {error!a:.300}", file=sys.stderr)


def run_mcp(*, beside_hook: bool, workspace: str | None = None, **whose: str | None) -> None:
    """Serve MCP on standard input and output."""
    from affectgraph.agents.thin import link, mcp

    mcp.McpServer(
        link.Link(**whose), _answer_alone, beside_hook=beside_hook, workspace=workspace
    ).run()


def _answer_alone(request: dict[str, Any]) -> dict[str, Any]:
    """Answer a request in this process, for when there is no resident."""
    from affectgraph.agents.resident.answers import answer_alone

    return answer_alone(request)
