"""Find the scenario of an imported conversation that has no id, by what is said in it."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import count

from affectgraph.graph import known
from affectgraph.graph.reads import Reads
from affectgraph.model import tombstones
from affectgraph.model.messages import Message, digest
from affectgraph.model.overlap import Overlap, is_distinctive, is_edit, is_summary
from affectgraph.write.spool import Spool

# Format 1 named such a conversation after its file, with one of these endings.
_ENDING = r"(-[0-9a-f]{8}|-\d+-\d+)"
_NEAREST = 3


def ids_for(conversation: Sequence[Message]) -> Iterator[str]:
    """Ids for a new scenario, to try in turn. The first does not change as the talk grows."""
    first = conversation[0]
    opening = digest(tombstones.of_words(first, first.at if first.own_time else None))
    whole = digest(opening, *map(tombstones.of_words, conversation))
    for attempt in count():
        key = digest(whole, attempt) if attempt else opening
        yield f"chat-{key[:12]}"


class Unnamed:
    """For one user and one import. `stored` gives a scenario's messages."""

    def __init__(self, reads: Reads, spool: Spool, stored: Callable[[str], list[Message]]) -> None:
        self._reads, self._spool, self._stored = reads, spool, stored
        self._claimed: set[tuple[str, str | None]] = set()

    def find(self, conversation: list[Message]) -> tuple[str, Overlap] | None:
        """The scenario that it repeats or continues, if there is one."""
        found = []
        for name in self._candidates(conversation):
            overlap = Overlap(
                tombstones.with_erased_words(self._stored(name), conversation),
                conversation,
                in_file=True,
            )
            if len(overlap.same) == len(conversation) == len(overlap.stored):
                return name, overlap
            found += [(name, overlap)] * _is_the_same(overlap)
        return max(found, key=lambda entry: len(entry[1].same), default=None)

    def claim(self, scenario: str, source: str | None) -> None:
        """Two conversations of one file are never the same one."""
        self._claimed.add((scenario, source))

    def _candidates(self, conversation: list[Message]) -> list[str]:
        first, user = conversation[0], self._reads.user
        ids = ids_for(conversation)
        names = [next(ids), next(ids)]
        while (names[-1], first.source) in self._claimed:  # the file has it word for word twice
            names.append(next(ids))
        names += known.holding(self._reads, conversation)
        names += self._spool.holding(user, tombstones.of_ends(conversation), first.source)
        by_ending, by_source = self._named_after_files
        if ending := re.search(f"{_ENDING}$", first.former_scenario or ""):
            alike = sorted(by_ending[ending[0]], key=lambda name: name != first.former_scenario)
            names += alike[:_NEAREST]
        if first.former_scenario not in names and first.at:
            begun = first.at.timestamp()
            nearest = sorted(by_source[first.source], key=lambda entry: abs(entry[0] - begun))
            names += [name for _, name in nearest[:_NEAREST]]
        return [name for name in dict.fromkeys(names) if (name, first.source) not in self._claimed]

    @cached_property
    def _named_after_files(
        self,
    ) -> tuple[dict[str, list[str]], dict[str | None, list[tuple[float, str]]]]:
        """Scenarios by the ending of their id, and with their start by their file."""
        by_ending: dict[str, list[str]] = defaultdict(list)
        by_source: dict[str | None, list[tuple[float, str]]] = defaultdict(list)
        for name, source, opened_at in known.ending_in(self._reads, _ENDING):
            by_ending[re.findall(f"{_ENDING}$", name)[0]].append(name)
            by_source[source].append((opened_at, name))
        return by_ending, by_source


def _is_the_same(overlap: Overlap) -> bool:
    """Whether it is the stored conversation again, and not another that begins alike."""
    given, stored = overlap.given, overlap.stored
    pairs = overlap.same | overlap.changed
    if not pairs or (max(overlap.new, default=-1) > max(pairs) and not overlap.reaches_the_end()):
        return False
    shared = [given[place] for place in overlap.same]
    changed = {g: s for g, s in overlap.changed.items() if not is_summary(given[g])}
    edits = sum(is_edit(stored[s], given[g]) for g, s in changed.items())
    if all(given[g].own_time and given[g].at == stored[s].at for g, s in pairs.items()):
        return is_distinctive(shared) or (edits == len(changed) and edits <= len(shared) + 1)
    same_file = given[0].source == stored[0].source
    if not changed:
        return is_distinctive(shared) or (len(shared) == len(stored) and same_file)
    return len(shared) >= edits == len(changed) and (same_file or is_distinctive(shared))
