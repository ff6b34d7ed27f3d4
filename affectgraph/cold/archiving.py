"""Archive cold scenarios, restore them and pin them."""

import json
from collections.abc import Collection, Iterator, Sequence
from datetime import datetime

from affectgraph.affect.coldness import Candidate, plan
from affectgraph.cold.files import Saved
from affectgraph.cold.tier import Tier, point_to_files, shelf_of
from affectgraph.graph.bundles import read_bundles
from affectgraph.graph.codec import inflate
from affectgraph.model.bundles import Bundle
from affectgraph.model.results import ArchiveReport
from affectgraph.model.scenarios import StoredScenario, no_scenario
from affectgraph.writing.service import Writes
from affectgraph.writing.writer import Writer

_BATCH_SCENARIOS, _BATCH_EVENTS = 100, 5000


class Archiver:
    def __init__(self, writes: Writes, tier: Tier) -> None:
        self._writes, self._tier, self._graph = writes, tier, writes.graph

    def archive(
        self, now: datetime, *, dry_run: bool, budget: int | None, only: Collection[str] | None
    ) -> ArchiveReport:
        self._writes.settle(now)
        for scenario_id in only or ():
            if not self._graph.ask("read/last_reply", id=scenario_id):
                raise no_scenario(scenario_id)
        hot, sizes = [], {}
        for row in self._graph.pages("cold/candidates_to_archive", now=now.timestamp()):
            tally = json.loads(row.pop("tally"))
            del row["key"]
            hot.append(Candidate(**row, strongest=tally["strongest"]))
            sizes[row["id"]] = tally["events"]
        wanted, kept = plan(self._writes.rules, hot, now.timestamp(), budget, only)
        done = list(wanted) if dry_run else self.move({i: sizes[i] for i in wanted})
        kept |= dict.fromkeys(wanted.keys() - set(done), "changed while it was being archived")
        return ArchiveReport(
            archived=done, reasons={i: wanted[i] for i in done}, kept=kept, dry_run=dry_run
        )

    def move(self, sizes: dict[str, int]) -> list[str]:
        """Archive each scenario that still has as many events as `sizes` says."""
        shelf = self._writes.transact([], lambda writer: shelf_of(writer.ledger)) if sizes else ""
        return [i for batch in _batches(sizes) for i in self._move_batch(shelf, batch, sizes)]

    def _move_batch(self, shelf: str, ids: list[str], sizes: dict[str, int]) -> list[str]:
        files = self._tier.files
        bundles = self._graph.read(lambda tx: read_bundles(tx, ids))
        unchanged = (
            b for b in bundles if len(b.events) == sizes[b.scenario.id] and not b.scenario.cold
        )
        saved = [(bundle, files.write(shelf, bundle)) for bundle in unchanged]
        done = self._writes.transact([], lambda writer: self._commit(writer, shelf, saved))
        for bundle, file in saved:
            if bundle.scenario.id not in done:
                files.delete(file.name)
        return done

    def _commit(
        self, writer: Writer, shelf: str, saved: Sequence[tuple[Bundle, Saved]]
    ) -> list[str]:
        ledger, files = writer.ledger, self._tier.files
        rows = ledger.tx.run("cold/standing", ids=[bundle.scenario.id for bundle, _ in saved])
        standing = {row["scenario"]["uid"]: row for row in rows}
        going: dict[str, tuple[Bundle, Saved]] = {}
        done = []
        for bundle, file in saved:
            scenario, row = bundle.scenario, standing.get(bundle.scenario.id)
            if row and row["scenario"].get("cold_file") == file.name:
                done.append(scenario.id)  # this is a retry of a commit whose answer was lost
            elif (
                row
                and inflate(StoredScenario, row["scenario"]) == scenario
                and row["scenario"].get("recalled_at") == bundle.recalled_at
                and row["edges"] == len(bundle.edges)
                and going.keys() >= set(row["hot_children"])
                and not (scenario.pinned or scenario.pending)
                and file.name in (names := files.names(shelf, scenario.id))
            ):
                # The scenario is hot and we hold the lock, so no other file of it is in use.
                for stale in set(names) - {file.name}:
                    files.delete(stale)
                going[scenario.id] = bundle, file
        ledger.tx.run("cold/empty", ids=list(going))
        point_to_files(ledger, list(going.values()))
        segments = sum(len(bundle.segments) for bundle, _ in going.values())
        ledger.change_persona(
            cold=ledger.persona.cold + len(going), segments=ledger.persona.segments - segments
        )
        return done + list(going)

    def restore(self, scenario_id: str, *, pinned: bool | None = None) -> bool:
        """Says whether it was cold. Unpinning leaves a cold scenario as it is."""

        def work(writer: Writer) -> bool:
            found = writer.ledger.find(scenario_id)
            if found is None:
                raise no_scenario(scenario_id)
            scenario = found if pinned is False else writer.hot(scenario_id)
            if pinned is not None:
                writer.ledger.put_scenario(scenario.model_copy(update={"pinned": pinned}))
            return found.cold

        return self._writes.transact([], work)


def _batches(sizes: dict[str, int]) -> Iterator[list[str]]:
    batch: list[str] = []
    events = 0
    for scenario_id, size in sizes.items():
        if batch and (len(batch) == _BATCH_SCENARIOS or events + size > _BATCH_EVENTS):
            yield batch
            batch, events = [], 0
        batch.append(scenario_id)
        events += size
    if batch:
        yield batch
