"""What the thin client starts: `python -m affectgraph.cli.resident FOLDER LISTENER`."""

import socket
import sys
from pathlib import Path

from affectgraph.cli import commands, common
from affectgraph.clients import connecting
from affectgraph.serve import relay
from affectgraph.serve.resident import Resident

if __name__ == "__main__":
    relay.route_streams()
    commands.log_to_stderr()
    resident = Resident(Path(sys.argv[1]), socket.socket(fileno=int(sys.argv[2])), commands.run)
    common.kept = resident.answers.memories
    resident.answers.on_first_hook = connecting.make_safe
    resident.run()
