"""Move a scenario between the hot graph and its cold file, inside a transaction.

The Scenario node stays, with its state, edges and domain, so no path breaks. A file is deleted
only after the commit that stops pointing to it, by way of the persona's `litter`.
"""

import uuid
from collections.abc import Sequence

from affectgraph.cold import user_erasure
from affectgraph.cold.files import ColdFiles, Saved
from affectgraph.cold.stubs import stub_of
from affectgraph.graph.bundles import add_contents, bundle_of, contents_of, with_free_ids
from affectgraph.graph.codec import Row
from affectgraph.graph.connection import Graph
from affectgraph.model import marks
from affectgraph.model.bundles import Bundle
from affectgraph.model.messages import fingerprint
from affectgraph.writing.ledger import Ledger

_NOT_COLD = dict.fromkeys(("cold_file", "cold_sha256", "cold_bytes", "seen", "ends"))


def shelf_of(ledger: Ledger) -> str:
    """The user's folder. It is random, so two stores can share one bucket."""
    if not ledger.persona.shelf:
        ledger.change_persona(shelf=uuid.uuid4().hex)
    return ledger.persona.shelf


def discard(ledger: Ledger, names: Sequence[str]) -> None:
    ledger.change_persona(litter=(*ledger.persona.litter, *names))


def point_to_files(ledger: Ledger, saved: Sequence[tuple[Bundle, Saved]]) -> None:
    """Make these scenarios, whose segments are gone, stubs of these files."""
    tx = ledger.tx
    stubs = [
        tx.rows.scenario(
            bundle.scenario.model_copy(update={"cold": True, "context": None, "last_reply": ""})
        )
        | {"cold_file": file.name, "cold_sha256": file.sha256, "cold_bytes": file.size}
        | {"seen": b"".join(fingerprint(event.id) for event in bundle.events)}
        | {"ends": marks.of_ends([event for event in bundle.events if event.kind == "message"])}
        for bundle, file in saved
    ]
    tx.save("write/save_scenarios", stubs)
    tx.save(
        "cold/save_stubs", [tx.rows.segment(stub_of(b)) for b, _ in saved], ledger.persona.width
    )


class Tier:
    def __init__(self, files: ColdFiles) -> None:
        self.files = files

    def whole(self, contents: Row) -> Bundle:
        """A row of `read/contents`, completed from its file if it is cold."""
        hot, stored = bundle_of(contents), contents["scenario"]
        if not hot.scenario.cold:
            return hot
        filed = self.files.read(hot.scenario.id, stored["cold_file"], stored["cold_sha256"])
        parts = {
            name: getattr(filed, name)
            for name in ("events", "emotions", "expectations", "segments", "beliefs", "verdicts")
        }
        kept = {"context": filed.scenario.context, "last_reply": filed.scenario.last_reply}
        return hot.with_scenario(**kept).model_copy(update=parts)

    def thaw(self, ledger: Ledger, scenario_id: str) -> None:
        tx = ledger.tx
        ledger.show_shape()
        contents = contents_of(tx, scenario_id)
        bundle = with_free_ids(tx, self.whole(contents)).with_scenario(cold=False)
        tx.run("cold/drop_segments", ids=[scenario_id])
        tx.save("write/save_scenarios", [tx.rows.scenario(bundle.scenario) | _NOT_COLD])
        add_contents(tx, [bundle], ledger.persona.width)
        persona = ledger.persona
        ledger.change_persona(
            cold=persona.cold - 1, segments=persona.segments + len(bundle.segments)
        )
        discard(ledger, [contents["scenario"]["cold_file"]])
        ledger.seen.update(event.id for event in bundle.events)
        ledger.scenarios.pop(scenario_id, None)
        ledger.shape += 1

    def refile(self, ledger: Ledger, bundle: Bundle) -> None:
        """Replace a cold scenario's file and stub."""
        shelf, scenario_id = shelf_of(ledger), bundle.scenario.id
        discard(ledger, self.files.names(shelf, scenario_id))
        ledger.tx.run("cold/drop_segments", ids=[scenario_id])
        point_to_files(ledger, [(bundle, self.files.write(shelf, bundle))])

    def finish_erasing(self, graph: Graph) -> None:
        user_erasure.finish(graph, self.files)

    def clear_litter(self, ledger: Ledger) -> None:
        """In a transaction of its own, after the one that made the litter."""
        for name in ledger.persona.litter:
            self.files.delete(name)
        ledger.change_persona(litter=())
