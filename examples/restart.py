"""An agent stops in the middle of a turn, and the next one picks up its state."""

import subprocess
import sys
import tempfile
from pathlib import Path

from affectgraph import Memory

with tempfile.TemporaryDirectory() as project:
    notes = Path(project, "notes.txt")
    notes.write_text("first draft")

    with Memory(user="example-restart") as memory:
        memory.forget_user()  # so that every run starts alike
        session = memory.session("work", root=project)
        session.subscribe("tasks", lambda tasks: print("tasks are now", list(tasks)))
        session.grant("write", "src/**")
        session.deny("write", "src/secrets/**")
        session.cache_file("notes.txt")
        with subprocess.Popen([sys.executable, "-c", "pass"]) as build:
            session.start_task("build", pid=build.pid)
        session.begin_turn("editing the parser")  # and never ended

    notes.write_text("changed while the agent was away")

    with Memory(user="example-restart") as memory:
        session = memory.session(root=project)
        print(session.restored.model_dump_json(indent=2))
        print("src/secrets/key:", session.check("write", "src/secrets/key"))
