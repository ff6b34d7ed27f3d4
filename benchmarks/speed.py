"""The product, the floor and both peers, in one run: `make bench`.

The floor is one encoding of the text and one bare Bolt round trip. Calls take turns, no encoding is
reused between them, and answers are checked as they are timed.
"""

import argparse
import os
import subprocess
import sys
import time
import uuid
from collections import defaultdict
from collections.abc import Callable
from datetime import timedelta
from importlib.metadata import version
from itertools import count
from pathlib import Path

import commands
import figures
import filler
import growth
import neo4j
import psutil
import release
from filler import NOW
from timing import forget_encodings, medians

from affectgraph import Memory
from affectgraph.evaluation import Adapter, Written
from affectgraph.evaluation.scratch import scratch_memory
from affectgraph.loaders.files import Transcript
from affectgraph.loaders.options import Options
from affectgraph.loaders.sources import Source, find_sources
from affectgraph.memory import class_cache
from affectgraph.model.bundles import Bundle
from affectgraph.model.scenarios import unpack
from affectgraph.settings import load_settings
from affectgraph.write.prepare import event_of, text_to_encode

COMMAND = 'make bench ARGS="--transcripts FOLDER"'
QUESTIONS = filler.questions()
SAID = (
    "No, the upload is still broken after your change.",
    "Thanks, that fixed the export nicely.",
    "Now move the retry logic into the client.",
)
REPLY = "I have changed the retry logic, and the tests pass."
_IN_A_PROGRAM = """
import psutil
from affectgraph import Memory
memory = Memory("10k")
for i in range(50):
    memory.observe(f"Step {i} is still broken.", scenario="resident")
    memory.recall(f"that frustrating work on the login page {i}")
print(psutil.Process().memory_info().rss)
"""


class Bench:
    def __init__(self, store: Memory) -> None:
        self.store, self.local = store, store._engine.database.local
        self.originals = filler.templates(store.for_user("templates"))
        auth = ("neo4j", self.local.password())
        driver = neo4j.GraphDatabase.driver(
            self.local.start().uri, auth=auth, telemetry_disabled=True
        )
        self._session = driver.session(database="neo4j")
        self._driver = driver
        self._right: dict[str, list[bool]] = defaultdict(list)
        self.rows: list[tuple[str, str]] = []
        """The rows of the table of speeds, in the order of their measuring."""

    def note(self, what: str, figure: str) -> None:
        print(f"{what}: {figure}")
        self.rows.append((what, figure))

    def filled(self, user: str, size: int, *, needles: bool = True) -> Memory:
        return filler.fill(self.store.for_user(user), self.originals, size, needles=needles)

    def forget_encodings(self) -> None:
        forget_encodings(self.store.settings.cache)

    def floor(self, text_of: Callable[[int], str], query: str) -> Callable[[int], object]:
        return lambda n: (
            self.store._engine.encoder.encode([text_of(n)]),
            self._session.run(query).consume(),
        )

    def recalls(self, systems: dict[str, Callable[[str], str]]) -> dict[str, float]:
        """Each system returns its first hit's id and text."""

        def checked(name: str, number: int) -> None:
            query, wanted = QUESTIONS[number % len(QUESTIONS)]
            self._right[name].append(wanted in systems[name](query))

        self._right.clear()
        calls = {"floor": self.floor(lambda n: QUESTIONS[n % len(QUESTIONS)][0], "RETURN 1")}
        calls |= {name: lambda n, name=name: checked(name, n) for name in systems}
        found = medians(calls, rounds=96, warm_up=192, before=self.forget_encodings)
        for name, ms in found.items():
            right = self._right[name]
            accuracy = f", hit@1 {sum(right) / len(right):.2f}" if right else ""
            print(f"recall, {name}: {ms:.1f} ms, {ms / found['floor']:.2f} x the floor{accuracy}")
        return found

    def accuracy(self, system: str) -> float:
        """Return the share of right first hits that a system had in the last `recalls`."""
        return sum(self._right[system]) / len(self._right[system])

    def observes(self, memory: Memory, peers: dict) -> dict[str, float]:
        for other in range(5):  # open scenarios for each signal to reach
            memory.open_scenario(f"open{other}", domain="coding", at=NOW)

        def event(n: int) -> Written:
            at = NOW + timedelta(seconds=n)
            return Written(uuid.uuid4().hex, "open0", "coding", "user", SAID[n % 3], False, at)

        def replied() -> None:
            memory.observe("Done.", scenario="open0", role="assistant", at=NOW)
            self.forget_encodings()

        calls = {
            "floor": self.floor(lambda n: SAID[n % 3], "CREATE (:BenchmarkFloor)"),
            "affectgraph": lambda n: memory.observe(SAID[n % 3], scenario="open0", at=event(n).at),
            **{name: lambda n, peer=peer: peer.write(event(n)) for name, peer in peers.items()},
        }
        found = medians(calls, rounds=90, warm_up=150, before=replied)
        for name, ms in found.items():
            print(f"observe, {name}: {ms:.1f} ms, {ms / found['floor']:.2f} x the floor")
        return found

    def turns(self, memory: Memory) -> None:
        """A briefing, the message and the reply. The floor is that of `observe`."""

        def turn(n: int) -> None:
            said, at = SAID[n % 3], NOW + timedelta(seconds=n)
            memory.brief(said, "turns", now=at)
            memory.observe(said, scenario="turns", domain="coding", at=at)
            memory.observe(REPLY, scenario="turns", role="assistant", at=at)

        calls = {
            "floor": self.floor(lambda n: SAID[n % 3], "CREATE (:BenchmarkFloor)"),
            "turn": turn,
        }
        found = medians(calls, rounds=60, warm_up=30, before=self.forget_encodings)
        ratio = found["turn"] / found["floor"]
        self.note("A whole turn: `brief`, the message and the reply", f"{ratio:.1f} × the floor")

    def histories(self) -> None:
        """Each history grows by a message a round, and passes its named length half-way."""
        rounds, calls = 20, {}
        for size in (20, 2000):
            memory = self.store.for_user(f"history of {size}")
            history = [
                {"role": ("user", "assistant")[n % 2], "content": f"{SAID[n % 3]} Step {n}."}
                for n in range(size + rounds)
            ]
            first = size - rounds // 2
            memory.observe_messages(history[:first], scenario="talk", at=NOW)

            def grow(n: int, memory=memory, history=history, first=first) -> None:
                updates = memory.observe_messages(history[: first + n + 1], scenario="talk", at=NOW)
                assert [update.new for update in updates[-2:]] == [False, True]

            calls[str(size)] = grow
        found = medians(calls, rounds, 0, before=self.forget_encodings)
        self.note(
            "`observe_messages` with one new message, at 2,000 messages",
            f"{found['2000'] / found['20']:.1f} × the time at 20",
        )

    def briefs(self, memory: Memory) -> None:
        """With 500 lessons. Half of the requests have a precedent."""
        for rule in filler.rules(500):
            memory.teach(rule)
        memory.observe("Done.", scenario="briefed", role="assistant", at=NOW)
        forms = ("Fix the {}, it is still broken.", "Translate the {} into Welsh.")
        asked = [forms[n % 2].format(subject) for n, subject in enumerate(filler.SUBJECTS)]

        def brief(number: int, scenario: str | None) -> None:
            found = memory.brief(asked[number % len(asked)], scenario, now=NOW)
            assert found.lessons, "the briefing is empty"

        calls = {
            "floor": self.floor(lambda n: asked[n % len(asked)], "RETURN 1"),
            "with no scenario": lambda n: brief(n, None),
            "as a scenario's newest turn": lambda n: brief(n, "briefed"),
        }
        found = medians(calls, rounds=90, warm_up=240, before=self.forget_encodings)
        print(f"{len(memory.lessons(limit=1000))} lessons")
        alone = found["with no scenario"] / found["floor"]
        newest = found["as a scenario's newest turn"] / found["floor"]
        self.note(
            "`brief` at 10,000 scenarios and 500 lessons",
            f"{alone:.1f} × the floor; {newest:.1f} × as a scenario's newest turn",
        )

    def briefs_after_a_rule(self) -> None:
        """The rule comes as a message, so that the briefing is the first call to need it."""
        calls, memories = {}, {}
        for size in (100, 1000):
            memory = memories[size] = self.store.for_user(f"{size} lessons")
            for rule in filler.rules(size):
                memory.teach(rule)
            calls[str(size)] = lambda n, memory=memory: memory.brief(SAID[n % 3])
        numbers = count()

        def give_rules() -> None:
            for memory in memories.values():
                memory.observe(f"From now on, always run check {next(numbers)}.", scenario="rules")
            self.forget_encodings()

        found = medians(calls, rounds=15, warm_up=5, before=give_rules)
        self.note(
            "`brief` just after a new rule, at 1,000 lessons",
            f"{found['1000'] / found['100']:.1f} × the time at 100",
        )

    def import_seconds(self, path: Path, user: str) -> float:
        self.forget_encodings()
        start = time.perf_counter()
        self.store.for_user(user).import_files(path)
        return time.perf_counter() - start

    def importing(self, path: Path) -> None:
        """Time the encoder alone on the transcripts, then their import, then a second import."""
        sources = [source for source in find_sources([path]) if isinstance(source, Source)]
        events = (event_of(m, NOW) for source in sources for m in Transcript(source, Options()))
        texts = sorted(filter(None, map(text_to_encode, events)), key=len)
        start = time.perf_counter()
        for at in range(0, len(texts), 64):
            self.store._engine.encoder.encode(texts[at : at + 64])
        alone = time.perf_counter() - start
        first = self.import_seconds(path, "import")
        megabytes = sum(source.size for source in sources) / 1e6
        self.note(
            f"Import of {len(sources)} transcript files, {megabytes:.0f} MB",
            f"{first:.0f} s, of which the encoder alone would take {alone / first:.0%}",
        )
        again = self.import_seconds(path, "import") / first
        share = "under 0.1%" if again < 0.001 else f"{again:.1%}"
        self.note("Importing them again, unchanged", f"{share} of the first import's time")

    def _variables(self) -> dict[str, str]:
        kept = {k: v for k, v in os.environ.items() if not k.startswith("AFFECTGRAPH_NEO4J")}
        return kept | {"AFFECTGRAPH_HOME": str(self.local.home)}

    def size(self) -> None:
        command = [sys.executable, "-c", _IN_A_PROGRAM]
        python = int(subprocess.check_output(command, env=self._variables()))
        server = psutil.Process(self.local.start().pid).memory_info().rss
        self.note(
            "Memory at 10,000 scenarios, just after they were stored",
            f"{python >> 20} MB for Python and {server >> 20} MB for Neo4j",
        )


def ours(memory: Memory) -> Callable[[str], str]:
    """The clock moves, so that each recall has a use to store, as in real life."""
    clock = (NOW + timedelta(seconds=number) for number in count())
    return lambda query: "".join(
        f"{h.scenario_id} {h.title}" for h in memory.recall(query, now=next(clock))[:1]
    )


def theirs(peer: Adapter) -> Callable[[str], str]:
    return lambda query: str(peer.recall(query, NOW, 5)[:1])


def filled_peers(originals: list[Bundle], size: int) -> dict:
    """One entry for each scenario, which is a third of what affectgraph holds."""
    from peers import EmotionalMemory, Mem0

    mem0 = Mem0("bench")
    emotional = EmotionalMemory("bench")
    emotional.link(False)
    both: list[Mem0 | EmotionalMemory] = [mem0, emotional]
    for peer in both:
        peer.entries_per_hit = 1
        for bundle in filler.copies(originals, size - len(filler.NEEDLES)):
            scenario, text = bundle.scenario, " ".join(event.text for event in bundle.events)
            peer.embedder.ready = {
                text: unpack(bundle.segments[0].vectors, 384).mean(axis=0).tolist()
            }
            peer.write(
                Written(scenario.id, scenario.id, "", "user", text, False, scenario.opened_at)
            )
        for name, text in filler.NEEDLES.items():
            peer.write(Written(name, name, "", "user", text, False, NOW - timedelta(2)))
    emotional.link(True)
    return {
        f"mem0 {version('mem0ai')}": mem0,
        f"emotional-memory {version('emotional-memory')}": emotional,
    }


def among_others(bench: Bench) -> None:
    with scratch_memory("bench", timezone="UTC") as second:
        # A second server, so that the small user is really alone.
        other = Bench(second)
        among, alone = bench.filled("small", 100), other.filled("small", 100)
        for number in range(999):
            bench.filled(f"user{number}", 20, needles=False)
        # The first server has answered more queries, so the second gets time to compile its code.
        other.recalls({"warming up": ours(alone)})
        found = bench.recalls({"alone": ours(alone), "among others": ours(among)})
    right_alone = bench.accuracy("alone")
    right_among = bench.accuracy("among others")
    accuracy = f"hit@1 {right_among:.2f} against {right_alone:.2f}"
    bench.note(
        "Recall for a user with 100 scenarios, among 999 users with 20 each",
        f"{found['among others'] / found['alone']:.1f} × the time alone, and "
        + ("as accurate" if right_among == right_alone else accuracy),
    )


def comparison(call: str, found: dict[str, float]) -> list[str]:
    """Return a row of the table of peers, with the fastest system in bold."""
    systems = {name: ms for name, ms in found.items() if name != "floor"}
    cells = {name: f"{ms:.0f} ms" for name, ms in systems.items()}
    cells["affectgraph"] += f" ({systems['affectgraph'] / found['floor']:.1f} ×)"
    fastest = min(systems, key=systems.__getitem__)
    cells[fastest] = f"**{cells[fastest]}**"
    return [call, f"{found['floor']:.1f} ms", *cells.values()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--transcripts", type=Path, help="real ones, for the import's figure")
    parser.add_argument("--quick", action="store_true", help="leave out growth and 1,000 users")
    parser.add_argument("--largest", type=int, default=growth.LARGEST, help="scenarios to grow to")
    parser.add_argument("--release", help="a git revision to compare with")
    parser.add_argument("--no-peers", action="store_true")
    arguments = parser.parse_args()
    is_partial = arguments.quick or arguments.no_peers or arguments.largest < growth.LARGEST
    figures.require_full_run(
        bool(arguments.transcripts) and not is_partial,
        "--transcripts, and neither --quick, --no-peers nor a smaller --largest",
    )
    sys.stdout.reconfigure(line_buffering=True)
    help_ratio = commands.start_up()
    class_cache.make(load_settings().cache)
    with scratch_memory("bench", timezone="UTC") as store:
        bench = Bench(store)
        large = bench.filled("10k", 10_000)
        peers = {} if arguments.no_peers else filled_peers(bench.originals, 10_000)
        systems = {"affectgraph": ours(large)} | {name: theirs(p) for name, p in peers.items()}
        recall = comparison("Recall", bench.recalls(systems))
        accuracy = ", ".join(f"{bench.accuracy(name):.2f} for {name}" for name in systems)
        bench.briefs(large)
        observe = comparison("Observe", bench.observes(large, peers))
        note = f"The share of right first hits was {accuracy}."
        figures.publish("peers", COMMAND, ("Call", "Floor", *systems), [recall, observe], note)
        bench.turns(large)
        bench.size()
        bench.histories()
        bench.briefs_after_a_rule()
        transcripts = arguments.transcripts or Path(__file__).parent / "fresh/episodes.jsonl"
        bench.importing(transcripts)
        if not arguments.quick:
            among_others(bench)
        commands.measure(large, help_ratio)
        seconds = bench.import_seconds(transcripts, "import after a restart")
        bench.note(
            "That import on a server just started, while Java still compiles it", f"{seconds:.0f} s"
        )
        figures.publish("speed", COMMAND, ("What", "Figure"), bench.rows)
    if arguments.release:
        release.measure(arguments.release, transcripts.absolute())
    if not arguments.quick:
        growth.measure(arguments.largest)


if __name__ == "__main__":
    main()
