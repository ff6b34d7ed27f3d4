"""Decide which messages of an imported conversation are new, and which scenario they are in."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import timedelta
from itertools import count

from affectgraph.graph import known
from affectgraph.graph.erasure import leave_marks
from affectgraph.graph.known import Found, look_up
from affectgraph.loaders.specstory import saved_mark
from affectgraph.model import tombstones
from affectgraph.model.messages import Message, digest
from affectgraph.model.overlap import Overlap
from affectgraph.model.redaction import redact
from affectgraph.write.spool import Spool
from affectgraph.write.unnamed import Unnamed, ids_for
from affectgraph.write.writer import Writer
from affectgraph.write.writes import Writes

_QUEUE_SECONDS = 1


class Remarks:
    """What an import has to say about the conversations that it did not store as given."""

    def __init__(self) -> None:
        self.forgotten: dict[tuple[str, str], None] = {}
        """Pairs of a file and a reason."""
        self.resumed: set[str] = set()
        """The forgotten scenarios that have gone on since."""
        self.edited: dict[str, list[int | None]] = defaultdict(list)
        self.misfiled: Counter[tuple[str, str]] = Counter()

    def leave_out(self, source: str | None, what: str) -> None:
        self.forgotten[str(source), f"{what} was forgotten; --revive imports it again"] = None

    def notes(self) -> list[str]:
        notes = []
        for source, lines in self.edited.items():
            many = f"{len(lines)} messages differ" if len(lines) > 1 else "1 message differs"
            notes.append(
                f"{source}: {many} from the stored text, the first on line {lines[0]}. The stored "
                "text is kept; to replace it, forget the scenario and import with --revive"
            )
        homes: dict[str, list[str]] = defaultdict(list)
        for source, scenario in self.misfiled:
            homes[source].append(scenario)
        return notes + [
            f"{source}: an earlier release stored some of it under other scenarios, such as "
            f"{names[0]}. To have it filed anew, forget those and import with --revive"
            for source, names in homes.items()
        ]


class Arrivals:
    """For one user. What earlier files of the same import brought counts as stored."""

    def __init__(
        self, writes: Writes, spool: Spool, remarks: Remarks, *, revive: bool, live: bool = False
    ) -> None:
        """`live` says that a hook reports these turns, so their conversation is going on."""
        self._live = live
        self._writes, self._spool, self._remarks, self._revive = writes, spool, remarks, revive
        self._store, self._reads, self._user = writes.store, writes.store.reads, writes.store.user
        writes.jobs.finish()
        self._unnamed = Unnamed(self._reads, spool, self._stored)

    def new_in(self, conversation: list[Message], *, last_try: bool) -> list[Message] | None:
        """None asks to be called again, after the conversations that are stored word for word."""
        if conversation[0].unnamed:
            return self._without_id(conversation, last_try)
        scenario, found = str(conversation[0].scenario_id), self._look_up(conversation)
        if tombstones.of_scenario(scenario) in found.marks:
            if not self._goes_on(conversation, found):
                self._keep_out(conversation, found)
                return []
            self._remarks.resumed.add(scenario)
            if not (conversation := _since_forgotten(conversation, found)):
                return []
        self._fill_in_project(conversation, scenario, found)
        if conversation[0].by_content:
            return self._by_content(conversation, scenario, found)
        new = self._by_id(conversation, found)
        saved = saved_mark(scenario) in found.events or any(m.client == "specstory" for m in new)
        return _without_retold(new, self._stored(scenario)) if new and saved else new

    def _look_up(self, conversation: Sequence[Message], more: Iterable[str] = ()) -> Found:
        ids = [name for message in conversation for name in (message.id, *message.former_ids)]
        names = {n for m in conversation for n in (m.scenario_id, m.former_scenario, m.parent) if n}
        wanted = {*map(tombstones.of_event, ids), *more}
        wanted |= {
            of(name) for name in names for of in (tombstones.of_scenario, tombstones.of_events_in)
        }
        times = [message.at for message in conversation if message.at]
        during = None if conversation[0].by_content else (min(times), max(times))
        ids.append(saved_mark(str(conversation[0].scenario_id)))
        found = look_up(self._reads, ids, wanted, cold_in=names, cold_during=during)
        if found.marks and self._revive:
            said = [m for m in conversation if m.role]
            words = (tombstones.of_words(m, at) for m in said for at in (None, m.at))
            self._store.revive([*found.marks, *words, *tombstones.to_look_for(said)])
            found.marks.clear()
        return Found(found.events | self._spool.homes(self._user, ids), found.marks)

    def _goes_on(self, conversation: Sequence[Message], found: Found) -> bool:
        """Return whether a hook has reported turns of a conversation since it was forgotten."""
        first, scenario = conversation[0], str(conversation[0].scenario_id)
        if first.by_content or tombstones.of_events_in(scenario) not in found.marks:
            return False
        return self._live or scenario in found.events.values()

    def _keep_out(self, conversation: Sequence[Message], found: Found) -> None:
        """What a forgotten scenario has gained since must not come in by way of a fork either."""
        first = conversation[0]
        self._remarks.leave_out(first.source, f"the scenario {first.scenario_id}")
        own = (m for m in conversation if not (m.copied or m.by_content or m.id in found.events))
        if unmarked := {tombstones.of_event(message.id) for message in own} - found.marks:
            self._store.write(lambda ledger: leave_marks(ledger, unmarked))

    def _fill_in_project(
        self, conversation: Sequence[Message], scenario: str, found: Found
    ) -> None:
        """A scenario that was stored with no project gets the one that its file names."""
        first = next((message for message in conversation if message.project), None)
        if first is None or scenario not in found.events.values():
            return
        facts = {"branch": first.branch, "client": first.client}

        def fill_in(writer: Writer) -> None:
            if (stored := writer.ledger.find(scenario)) and stored.project is None:
                project = writer.add_project(str(first.project), first.remote)
                writer.ledger.put_scenario(stored.model_copy(update=facts | {"project": project}))

        if any(node.scenario.project is None for node in self._reads.nodes([scenario])):
            self._writes.transact([], fill_in)

    def _stored(self, scenario: str) -> list[Message]:
        talk = known.talks(self._reads, [scenario]).get(scenario)
        return [*(talk.messages if talk else ()), *self._spool.accepted(self._user, scenario)]

    def _by_id(self, conversation: list[Message], found: Found) -> list[Message]:
        """A fork holds its parent's records under the same ids, but for queued prompts."""
        scenario = conversation[0].scenario_id
        homes = [_home(message, found) for message in conversation]
        gone = [place for place, m in enumerate(conversation) if _is_marked(m, found)]
        new = [m for m, home in zip(conversation, homes, strict=True) if not home]
        if gone:
            self._remarks.leave_out(
                conversation[0].source, "a conversation that it was forked from"
            )
            new = self._without_forgotten(new, conversation, gone, found)
        for other in {home for home in homes if home and home != scenario} if new else ():
            shared = [m for m, home in zip(conversation, homes, strict=True) if home == other]
            new = _without_twins(new, shared, conversation, self._stored(other))
        for parent in {message.parent for message in new if message.parent}:
            # A fork of a fork names the turns by ids that were never stored.
            until = max(map(_seconds, self._stored(parent)), default=0)
            new = [m for m in new if m.parent != parent or _seconds(m) > until]
        for message in new:
            message.scenario_id = message.parent or scenario
        return new

    def _without_forgotten(
        self, new: list[Message], conversation: list[Message], gone: list[int], found: Found
    ) -> list[Message]:
        """All up to the last forgotten record is the parent's, and its title may quote it."""
        after = conversation[gone[-1] + 1 : gone[-1] + 2]
        words = [tombstones.of_words(m, m.at) for m in after]
        words += [
            tombstones.of_words(m, m.at - timedelta(seconds=_QUEUE_SECONDS)) for m in after if m.at
        ]
        unanswered = look_up(self._reads, (), words).marks
        parents = {m.id for m in conversation[: gone[-1] + 1 + bool(unanswered)]}
        return [m for m in new if not (m.id in parents or m.copied or m.kind == "title")]

    def _by_content(
        self, conversation: list[Message], scenario: str, found: Found
    ) -> list[Message]:
        if all(
            _home(message, found) == scenario and not message.own_id for message in conversation
        ):
            return []
        given = []
        for message in conversation:
            home = _home(message, found)
            if home and home != scenario:
                self._remarks.misfiled[str(message.source), home] += 1
            elif message.former_scenario != scenario and _was_erased_as_misfiled(message, found):
                self._remarks.leave_out(message.source, f"the scenario {message.former_scenario}")
            else:
                given.append(message)
        stored = tombstones.with_erased_words(self._stored(scenario), given) if given else []
        overlap = Overlap(stored, given, in_file=True)
        return self._new_of(overlap, lambda message: message.id.rpartition("-")[0])

    def _new_of(self, overlap: Overlap, key: Callable[[Message], str]) -> list[Message]:
        """The new messages. Each one's id is its key and the first number that is free."""
        for given, stored in sorted(overlap.changed.items()):
            message = overlap.given[given]
            if not _only_redacted(overlap.stored[stored], message):
                self._remarks.edited[str(message.source)].append(message.line)
        new = [overlap.given[place] for place in overlap.new]
        taken, numbers = {m.id for m in overlap.stored}, defaultdict[str, Iterator[int]](count)
        for message in new:
            start = key(message)
            ids = (f"{start}-{number + 1}" for number in numbers[start])
            message.id = next(name for name in ids if name not in taken)
        return new

    def _without_id(self, conversation: list[Message], last_try: bool) -> list[Message] | None:
        first = conversation[0]
        if placed := self._unnamed.find(conversation):
            scenario, overlap = placed
            only_a_part = not overlap.new and len(overlap.same) < len(overlap.stored)
            if not last_try and (overlap.changed or only_a_part):
                return None
        else:
            found = self._look_up(conversation, tombstones.to_look_for(conversation))
            erased = _was_erased_as_misfiled(first, found)
            if erased or tombstones.is_forgotten(conversation, found.marks):
                self._remarks.leave_out(first.source, f"the conversation on line {first.line}")
                return []
            scenario = next(filter(self._is_free, ids_for(conversation)))
            overlap = Overlap([], conversation)
        self._unnamed.claim(scenario, first.source)
        for message in conversation:
            message.scenario_id = scenario
        return self._new_of(overlap, lambda m: f"{tombstones.of_words(m)}-{digest(scenario)[:16]}")

    def _is_free(self, scenario: str) -> bool:
        mark = tombstones.of_scenario(scenario)
        if self._revive:
            self._store.revive([mark])
        return not (look_up(self._reads, (), [mark]).marks or self._stored(scenario))


def _since_forgotten(conversation: list[Message], found: Found) -> list[Message]:
    """Return the turns after the last forgotten one. A client's title may quote the others."""
    gone = [
        place
        for place, message in enumerate(conversation)
        if _is_marked(message, found) and message.kind != "title"
    ]
    later = conversation[max(gone, default=-1) + 1 :]
    return [message for message in later if message.kind != "title"]


def _home(message: Message, found: Found) -> str | None:
    """The scenario that holds it already."""
    return next(
        (found.events[i] for i in (message.id, *message.former_ids) if i in found.events), None
    )


def _is_marked(message: Message, found: Found) -> bool:
    parents = [tombstones.of_scenario(message.parent)] if message.parent else []
    own = map(tombstones.of_event, (message.id, *message.former_ids))
    return not _home(message, found) and not found.marks.isdisjoint((*own, *parents))


def _was_erased_as_misfiled(message: Message, found: Found) -> bool:
    """Whether the user forgot it under the scenario that format 1 gave it."""
    former = message.former_scenario or ""
    if tombstones.of_scenario(former) not in found.marks:
        return False
    by_event = any(tombstones.of_event(name) in found.marks for name in message.former_ids)
    return by_event or tombstones.of_events_in(former) not in found.marks


def _only_redacted(stored: Message, given: Message) -> bool:
    """The rules for secrets grow, so an older copy may differ by what is now left out."""
    return redact(stored.text) == given.text


def _without_twins(
    new: list[Message], shared: list[Message], conversation: list[Message], theirs: list[Message]
) -> list[Message]:
    """Leave out the prompts that another scenario holds under the id of their queue record."""
    ids = {message.id for message in conversation}
    free = [m for m in theirs if m.role == "user" and m.id not in ids]
    until = max(map(_seconds, shared))
    kept = []
    for message in new:
        rest, at = f"\n{message.text}\n", _seconds(message)
        for twin in list(free) if message.role == "user" else ():
            unanswered = _seconds(twin) >= until and abs(at - _seconds(twin)) <= _QUEUE_SECONDS
            if (at <= until or message.copied or unanswered) and f"\n{twin.text}\n" in rest:
                rest = rest.replace(f"\n{twin.text}\n", "\n", 1)
                free.remove(twin)
        if rest.strip() or message.role != "user":
            kept.append(message)
    return kept


def _without_retold(new: list[Message], stored: list[Message]) -> list[Message]:
    """SpecStory saves a session that its client keeps too. The one that came first counts.

    They word replies and tools differently, so a prompt that is known brings its whole turn along.
    """
    is_story = new[0].client == "specstory"
    other = [m for m in stored if (m.source or "").lower().endswith(".md") != is_story]
    held = Counter((m.role, " ".join(m.text.split())) for m in other)
    kept, retold = [], False
    for message in new:
        words = message.role, " ".join(message.text.split())
        held[words] -= 1
        retold = held[words] >= 0 if message.role == "user" else retold
        if message.kind == "title" or not (retold or held[words] >= 0):
            kept.append(message)
    return kept


def _seconds(message: Message) -> float:
    return message.at.timestamp() if message.at else 0
