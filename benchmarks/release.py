"""This checkout beside an earlier release, on one machine: `release.py REVISION TRANSCRIPTS`.

Each imports the transcripts into a new home. Then they take turns, one server running at a time.
"""

import compileall
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import figures

ROOT, ROUNDS = Path(__file__).parents[1], 3
_IMPORT = """
import sys, time
from affectgraph import Memory
with Memory() as memory:
    memory.for_user("first").observe("Load the models.")
    start = time.perf_counter()
    memory.import_files(sys.argv[1])
    print(time.perf_counter() - start)
"""
_OBSERVE = """
import statistics, time, uuid
from affectgraph import Memory
said = ("No, upload %d is still broken.", "Thanks, that fixed export %d.", "Now move retry %d.")
with Memory() as memory:
    names, times = [uuid.uuid4().hex for _ in range(5)], []
    for name in names:
        memory.open_scenario(name, domain="coding")
    for n in range(240):
        memory.observe(f"Done with {n}.", scenario=names[0], role="assistant")
        time.sleep(0.02)
        start = time.perf_counter()
        memory.observe(said[n % 3] % n, scenario=names[0])
        times.append(time.perf_counter() - start)
    for name in names:
        memory.close_scenario(name)
    print(statistics.median(times[150:]))
"""


def measure(revision: str, transcripts: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        code = {"now": ROOT, revision: Path(scratch, "release")}
        code[revision].mkdir()
        archive = subprocess.check_output(["git", "archive", revision, "affectgraph"], cwd=ROOT)
        subprocess.run(["tar", "-x"], input=archive, cwd=code[revision], check=True)
        times = defaultdict(lambda: defaultdict(list))

        def run(name: str, *arguments: str) -> str:
            own = {"PYTHONPATH": str(code[name]), "AFFECTGRAPH_HOME": f"{scratch}/{name}"}
            return subprocess.check_output(
                [sys.executable, *arguments], cwd=code[name], env=os.environ | own, text=True
            )

        def stop(name: str) -> None:
            run(name, "-m", "affectgraph", "db", "stop")

        try:
            for name, folder in code.items():
                compileall.compile_dir(folder / "affectgraph", quiet=1)
                times["A first import"][name].append(
                    float(run(name, "-c", _IMPORT, str(transcripts)))
                )
                stop(name)
            for name in [*code] * ROUNDS:
                start = time.perf_counter()
                hits = run(
                    name, "-m", "affectgraph", "recall", "that painful bug session", "--json"
                )
                times["From nothing running to a first answer"][name].append(
                    time.perf_counter() - start
                )
                assert json.loads(hits)
                times["`observe`"][name].append(float(run(name, "-c", _OBSERVE)))
                stop(name)
        finally:
            for name in code:
                stop(name)
    rows = []
    for what, found in times.items():
        now, then = (statistics.median(found[name]) for name in code)
        print(f"{what}: {now:.3g} s against {then:.3g} s for {revision}")
        rows.append((what, f"{now / then:.2f} ×"))
    command = f"python benchmarks/release.py {revision} FOLDER"
    figures.publish("release", command, ("What", f"Time, against release {revision}"), rows)


if __name__ == "__main__":
    measure(sys.argv[1], Path(sys.argv[2]).absolute())
