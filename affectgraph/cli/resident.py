"""Run the resident, for the thin client: `python -m affectgraph.cli.resident FOLDER LISTENER`."""

import socket
import sys
from pathlib import Path

from affectgraph.agents.clients import connecting
from affectgraph.agents.resident import relay
from affectgraph.agents.resident.process import Resident
from affectgraph.cli import commands, common

if __name__ == "__main__":
    relay.route_streams()
    commands.log_to_stderr()
    resident = Resident(Path(sys.argv[1]), socket.socket(fileno=int(sys.argv[2])), commands.run)
    common.open_memories = resident.answers.memories
    resident.answers.on_first_hook = connecting.upgrade_hooks
    resident.run()
