"""Archive cold scenarios, restore them and pin them; and the maintenance run."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from functools import partial

from affectgraph.affect.coldness import ArchiveCandidate, ArchivePlan, plan_archiving
from affectgraph.affect.moods import values_at
from affectgraph.graph import bundles
from affectgraph.graph.reads import View
from affectgraph.model.bundles import in_batches
from affectgraph.model.limits import check_count, check_name
from affectgraph.model.results import ArchiveReport
from affectgraph.model.scenarios import no_scenario
from affectgraph.model.signals import DIMENSIONS, Mood
from affectgraph.recall.as_of import Views
from affectgraph.write.writer import Writer
from affectgraph.write.writes import Writes

_BATCH_SCENARIOS, _BATCH_EVENTS = 100, 5000
_MATERIALISE_SECONDS = 3600


def materialise_states(writes: Writes, now: datetime) -> int:
    """Store current values for plain Cypher and dashboards. No read of ours depends on them.

    Returns how many nodes were written. Those written within the hour are skipped.
    """
    rules = writes.rules.in_force(writes.jobs.finish().rules)
    seconds = now.timestamp()

    def values(mood: Mood) -> dict[str, float]:
        return dict(zip(DIMENSIONS, values_at(rules, mood, seconds), strict=True), swept_at=seconds)

    return writes.store.materialise(values, seconds - _MATERIALISE_SECONDS)


def archive(
    writes: Writes,
    now: datetime,
    scenarios: Sequence[str] | None,
    budget: int | None,
    *,
    dry_run: bool,
) -> ArchiveReport:
    """Choose the scenarios to archive, and archive them unless this is a dry run."""
    budget = None if budget is None else check_count(budget, "budget", 0, 10**9)
    named = [scenarios] if isinstance(scenarios, str) else scenarios
    only = None if named is None else {check_name(name, "The scenario id") for name in named}
    sizes: dict[str, int] = {}

    def choose(view: View) -> ArchivePlan:
        for scenario_id in only or ():
            view.reads.node(scenario_id)
        hot = []
        for node, vividness in view.reads.vividness(now):
            s = node.scenario
            sizes[s.id] = s.tally.events
            hot.append(
                ArchiveCandidate(
                    s.id,
                    s.parent,
                    s.last_at.timestamp(),
                    node.recalled_at,
                    s.tally.strongest,
                    vividness,
                    s.pinned,
                    s.pending,
                    bool(s.temporary_at),
                )
            )
        return plan_archiving(view.rules, hot, now.timestamp(), budget, only)

    if not dry_run:
        writes.catch_up_to(now)
    wanted, kept = Views(writes).as_of(now, choose, beliefs=True)
    done = list(wanted) if dry_run else move_to_cold(writes, {i: sizes[i] for i in wanted})
    kept |= dict.fromkeys(wanted.keys() - set(done), "changed while it was being archived")
    return ArchiveReport(
        archived=done, reasons={i: wanted[i] for i in done}, kept=kept, dry_run=dry_run
    )


def move_to_cold(writes: Writes, sizes: Mapping[str, int]) -> list[str]:
    """Archive each scenario that still has as many events as `sizes` says."""
    files = writes.store.files
    moved = []
    folder = writes.transact([], lambda writer: bundles.cold_folder(writer.ledger)) if sizes else ""
    for ids in in_batches(sizes, sizes.__getitem__, _BATCH_SCENARIOS, _BATCH_EVENTS):
        filed = [
            (bundle, files.write(folder, bundle))
            for bundle in writes.store.reads.bundles(ids)
            if len(bundle.events) == sizes[bundle.scenario.id]
            and not (bundle.scenario.cold or bundle.scenario.pinned or bundle.scenario.pending)
        ]
        done = writes.transact([], partial(_commit, folder, filed))
        for bundle, file in filed:
            if bundle.scenario.id not in done:
                files.delete(file.name)
        moved += done
    return moved


def _commit(folder: str, filed: Sequence[bundles.BundleAndFile], writer: Writer) -> list[str]:
    """Point the unchanged scenarios to their new files, and return the ids of those now cold."""
    files = writer.ledger.reads.files
    names = {bundle.scenario.id: files.names(folder, bundle.scenario.id) for bundle, _ in filed}
    present = [(bundle, file) for bundle, file in filed if file.name in names[bundle.scenario.id]]
    # Some are done already if this is a retry of a commit whose answer was lost.
    unchanged, done = bundles.split_unchanged(writer.ledger, present)
    for (
        bundle,
        file,
    ) in unchanged:  # it is hot and we hold the lock, so no other file of it is in use
        for stale in set(names[bundle.scenario.id]) - {file.name}:
            files.delete(stale)
    bundles.make_cold(writer.ledger, unchanged)
    return done + [bundle.scenario.id for bundle, _ in unchanged]


def restore(writes: Writes, scenario_id: str, *, pinned: bool | None = None) -> bool:
    """Restore, pin or unpin a scenario. Returns whether it was cold. Unpinning restores nothing."""

    def work(writer: Writer) -> bool:
        found = writer.ledger.find(check_name(scenario_id, "The scenario id"))
        if found is None:
            raise no_scenario(scenario_id)
        scenario = found if pinned is False else bundles.make_hot(writer.ledger, scenario_id)
        if pinned is not None:
            writer.ledger.put_scenario(scenario.model_copy(update={"pinned": pinned}))
        return found.cold

    return writes.transact([], work)
