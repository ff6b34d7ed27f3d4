"""Decide which messages are new, and which scenario they belong to.

Conversations come from an import (`Arrivals`), or as a chat history that a program passes
(`observe_history`). A message is known by its source's id where that can be relied on. Otherwise
the conversation is aligned with a few candidate scenarios (`_align`), and joins the one that it
continues. What has a tombstone is left out.
"""

import re
import uuid
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from functools import cached_property
from itertools import count, takewhile

from affectgraph.graph import known
from affectgraph.graph.erasure import add_tombstones
from affectgraph.graph.known import KnownIds, StoredMessages, look_up
from affectgraph.graph.reads import Reads
from affectgraph.loaders.authors import is_own_result
from affectgraph.loaders.specstory import specstory_title_id
from affectgraph.model import tombstones
from affectgraph.model.limits import check_name
from affectgraph.model.messages import Message, digest
from affectgraph.model.overlap import (
    Overlap,
    is_distinctive,
    is_edit,
    is_one_turn,
    is_summary,
    role_and_words,
)
from affectgraph.model.redaction import redact
from affectgraph.model.results import Update
from affectgraph.understand.cues import opening_of
from affectgraph.write.completing import complete_calls
from affectgraph.write.requests import HistoryTurn
from affectgraph.write.spool import Spool
from affectgraph.write.writer import Writer, new_scenario_id, scenario_to_join
from affectgraph.write.writes import Writes

_QUEUE_SECONDS = 1  # a client logs a queued prompt twice, at most this far apart
_NEAREST = 3  # candidate scenarios of each kind
# Format 1 named a conversation with no id after its file, with one of these endings.
_ENDING = r"(-[0-9a-f]{8}|-\d+-\d+)"
_NO_MESSAGES = StoredMessages([], by_turn=False)


def _align(stored: Sequence[Message], given: Sequence[Message], **how: bool) -> Overlap:
    """Align two conversations. An erased message matches its old words, and so stays erased."""
    if any(message.erased for message in stored):
        originals = {tombstones.of_words(message): message for message in given}
        stored = [
            replace(message, role=original.role, text=original.text)
            if (original := originals.get(message.erased))
            else message
            for message in stored
            if message.role or message.erased in originals
        ]
    return Overlap(stored, given, **how)


def observe_history(
    writes: Writes, history: Sequence[HistoryTurn], scenario: str | None, at: datetime
) -> tuple[list[Update], str | None]:
    """Store what is new in a chat history, and return one update for each of its messages.

    If the scenario now holds just this history, the id of its last message is returned too.
    """
    scenario = None if scenario is None else check_name(scenario, "The scenario id")
    if not history:
        return [], None
    writes.jobs.finish()
    kept = worth_storing(history)
    home, overlap = _scenario_of_history(writes, kept, scenario, at)
    if not overlap.same and writes.store.reads.persona().rederiving:  # one began meanwhile
        return observe_history(writes, history, scenario, at)
    if forgotten := _forgotten_start(writes.store.reads, home, overlap):
        kept = kept[forgotten:]
        home, overlap = _scenario_of_history(writes, kept, scenario, at)
    pairs, unseen = overlap.changed | overlap.same, set(overlap.new)
    last = overlap.stored[-1].id if overlap.stored else home
    for place, turn in enumerate(kept):
        turn.message.scenario_id = home
        if place in pairs:
            turn.message.id = overlap.stored[pairs[place]].id
        else:
            turn.message.id = chained_id(turn, home, last, findable=scenario is None)
        if place in pairs or place in unseen:
            last = turn.message.id
    new = [kept[place].message for place in overlap.new]
    by_turn = not pairs and is_one_turn(overlap.given)
    done = writes.observe_many(new, at, by_turn=by_turn) if new else []
    return updates_for(history, done, home), last if overlap.extends() and not forgotten else None


def worth_storing(history: Sequence[HistoryTurn]) -> list[HistoryTurn]:
    """Leave out the results of affectgraph's own tools."""
    return [
        turn
        for turn in history
        if not (turn.message.role == "tool" and is_own_result(turn.message.name, turn.message.text))
    ]


def chained_id(turn: HistoryTurn, scenario: str, previous: str, *, findable: bool) -> str:
    """Make an event id from a message and the id before it, so that racing calls store it once.

    A `findable` id starts with the hash of its words, by which `known.holding` finds its scenario.
    """
    own_time = turn.message.at if turn.message.own_time else None
    chained = digest(scenario if turn.own_id else previous, turn.own_id, own_time, *turn.original)
    return f"{tombstones.of_words(turn.message)}-{chained}" if findable else chained


def updates_for(history: Sequence[HistoryTurn], done: list[Update], scenario: str) -> list[Update]:
    """Return one update for each message: its own from `done`, or one that says it is not new."""
    by_id = {update.event_id: update for update in done}
    return [
        by_id.pop(name) if name in by_id else Update(event_id=name, scenario_id=scenario, new=False)
        for name in (turn.message.id for turn in history)
    ]


def _scenario_of_history(
    writes: Writes, history: Sequence[HistoryTurn], scenario: str | None, at: datetime
) -> tuple[str, Overlap]:
    """Choose the named scenario, else the one that holds the history, else the one in progress."""

    def align_with(name: str, stored: StoredMessages) -> Overlap:
        given = []
        for turn in history:
            ids = [chained_id(turn, name, "", findable=f) for f in (False, True) if turn.own_id]
            given.append(replace(turn.message, former_ids=tuple(ids)))
        return _align(stored.messages, given, by_turn=stored.by_turn)

    reads, home = writes.store.reads, scenario
    if home is None:
        said = next((turn.message.text for turn in history if turn.message.role == "user"), "")
        joined = scenario_to_join(reads, writes.rules, opening_of(said) if said else None, at)
        home = joined.id if joined else new_scenario_id(at, uuid.uuid4().hex)
    best = align_with(home, known.messages_of(reads, [home]).get(home, _NO_MESSAGES))
    if scenario or not history or (0 in best.same and len(best.same) > 2):
        return home, best
    names = known.holding(reads, [turn.message for turn in history])
    # A history that was stored under a named scenario, or in format 1, is found among these.
    names += [recent.id for recent in reads.recent(_NEAREST, None, cold=False)]
    others = known.messages_of(reads, dict.fromkeys(name for name in names if name != home))
    for name, stored in others.items():
        overlap = align_with(name, stored)
        if _continues(overlap, best):
            home, best = name, overlap
    return home, best


def _continues(overlap: Overlap, best: Overlap) -> bool:
    """Return whether a history goes on in a scenario, and does not merely follow the same script.

    If it goes on from the end of the `best` scenario so far, only another such beats that one.
    """
    shared = overlap.shared()
    if len(shared) <= len(best.same):
        return False
    if overlap.reaches_the_end():
        grown = len(overlap.given) > 1 and is_distinctive(shared)
        return len(shared) == len(overlap.stored) or grown or len(shared) > 2
    if (best.reaches_the_end() and 0 in best.same) or not is_distinctive(shared):
        return False
    rest = overlap.stored[max(overlap.same.values()) + 1 :]
    prompts = {message.text for message in shared if message.role == "user"}
    only_the_reply_differs = all(message.role != "user" for message in rest)
    resent = len(shared) > 2 and (only_the_reply_differs or not overlap.new)
    return resent or len(prompts) > 2


def _forgotten_start(reads: Reads, scenario: str, overlap: Overlap) -> int:
    """Count the forgotten messages at the start of a history that has gone on since."""
    given = overlap.given
    if is_one_turn(given) or overlap.same.get(0) == 0:
        return 0
    unknown = list(takewhile(lambda g: g not in overlap.same, range(len(given))))
    prompts = {g: tombstones.of_words(given[g]) for g in unknown if given[g].role == "user"}
    if not prompts:
        return 0
    whole = tombstones.of_scenario(scenario)
    found = look_up(reads, (), [whole, *prompts.values()]).tombstones
    end = next((g for g, words in prompts.items() if words not in found), len(unknown))
    was_forgotten = whole in found or is_distinctive(given[:end])
    return end if was_forgotten and min(prompts) < end < len(given) else 0


class ImportRemarks:
    """What an import has to say about the conversations that it did not store as given."""

    def __init__(self) -> None:
        self.forgotten: dict[tuple[str, str], None] = {}
        """Pairs of a file and a reason."""
        self.resumed: set[str] = set()
        """The forgotten scenarios that have gone on since."""
        self.edited: dict[str, list[int | None]] = defaultdict(list)
        """The lines of each file that differ from the stored text."""
        self.completed: dict[str, set[str]] = defaultdict(set)
        """Each user's stored scenarios that gained facts, and must be derived again."""
        self.misfiled: dict[str, str] = {}
        """For each file, a wrong scenario that format 1 stored some of it under."""

    def leave_out(self, source: str | None, what: str) -> None:
        """Note that part of a file was skipped because it was forgotten."""
        self.forgotten[str(source), f"{what} was forgotten; --revive imports it again"] = None

    def notes(self) -> list[str]:
        """Word the notes on edited and misfiled messages."""
        notes = []
        for source, lines in self.edited.items():
            many = f"{len(lines)} messages differ" if len(lines) > 1 else "1 message differs"
            notes.append(
                f"{source}: {many} from the stored text, the first on line {lines[0]}. The stored "
                "text is kept; to replace it, forget the scenario and import with --revive"
            )
        return notes + [
            f"{source}: an earlier release stored some of it under other scenarios, such as "
            f"{scenario}. To have it filed anew, forget those and import with --revive"
            for source, scenario in self.misfiled.items()
        ]


class ImportDeduplicator:
    """Finds what is new in one user's imported conversations.

    What earlier files of the same import brought counts as stored. `live` says that a hook reports
    these turns, so their conversation is going on.
    """

    def __init__(
        self,
        writes: Writes,
        spool: Spool,
        remarks: ImportRemarks,
        *,
        revive: bool,
        live: bool = False,
    ) -> None:
        self._writes, self._spool, self._remarks = writes, spool, remarks
        self._store, self._reads, self._user = writes.store, writes.store.reads, writes.store.user
        self._revive, self._live = revive, live
        self._claimed: set[tuple[str, str | None]] = set()
        """Pairs of a scenario and a file: two conversations of one file never share a scenario."""
        writes.jobs.finish()

    def new_in(self, conversation: list[Message], *, last_try: bool) -> list[Message] | None:
        """Return a conversation's new messages, with their final ids and scenario.

        None asks to be called again, after the conversations that are stored word for word.
        """
        if conversation[0].unnamed:
            return self._new_in_unnamed(conversation, last_try)
        scenario, found = str(conversation[0].scenario_id), self._look_up(conversation)
        if tombstones.of_scenario(scenario) in found.tombstones:
            conversation = self._since_forgotten(conversation, scenario, found)
            if not conversation:
                return []
        self._fill_in_project(conversation, scenario, found)
        if conversation[0].by_content:
            return self._new_by_content(conversation, scenario, found)
        new = self._new_by_id(conversation, found)
        known_calls = [m for m in conversation if m.target and _home(m, found) == scenario]
        if not self._live and complete_calls(self._writes, scenario, known_calls, new):
            self._remarks.completed[self._user].add(scenario)
        saved = specstory_title_id(scenario) in found.events or any(
            m.client == "specstory" for m in new
        )
        return _without_retold(new, self._stored(scenario)) if new and saved else new

    def _stored(self, scenario: str) -> list[Message]:
        stored = known.messages_of(self._reads, [scenario]).get(scenario, _NO_MESSAGES)
        return stored.messages + self._spool.accepted(self._user, scenario)

    def _look_up(self, conversation: Sequence[Message], more: Iterable[str] = ()) -> KnownIds:
        """Look up a conversation's ids and tombstones, and `more`. Reviving deletes the latter."""
        ids = [name for message in conversation for name in _ids_of(message)]
        names = {n for m in conversation for n in (m.scenario_id, m.former_scenario, m.parent) if n}
        wanted = {*map(tombstones.of_event, ids), *more}
        wanted.update(map(tombstones.of_scenario, names), map(tombstones.of_events_in, names))
        times = [message.at for message in conversation if message.at]
        during = None if conversation[0].by_content else (min(times), max(times))
        ids.append(specstory_title_id(str(conversation[0].scenario_id)))
        found = look_up(self._reads, ids, wanted, cold_in=names, cold_during=during)
        if found.tombstones and self._revive:
            said = [m for m in conversation if m.role]
            words = (tombstones.of_words(m, at) for m in said for at in (None, m.at))
            self._store.revive([*found.tombstones, *words, *tombstones.to_look_for(said)])
            found.tombstones.clear()
        found.events.update(self._spool.homes(self._user, ids))
        return found

    def _since_forgotten(
        self, conversation: list[Message], scenario: str, found: KnownIds
    ) -> list[Message]:
        """Return a forgotten scenario's later turns, if a hook has reported that it goes on.

        Otherwise its later turns get tombstones too, so that no fork brings them in.
        """
        first = conversation[0]
        goes_on = self._live or scenario in found.events.values()
        if (
            goes_on
            and not first.by_content
            and tombstones.of_events_in(scenario) in found.tombstones
        ):
            self._remarks.resumed.add(scenario)
            turns = [m for m in conversation if m.kind != "title"]  # a title may quote the rest
            return turns[_end_of_forgotten(turns, found) :]
        self._remarks.leave_out(first.source, f"the scenario {scenario}")
        own = (m for m in conversation if not (m.copied or m.by_content or m.id in found.events))
        if missing := {tombstones.of_event(message.id) for message in own} - found.tombstones:
            self._store.write(lambda ledger: add_tombstones(ledger, missing))
        return []

    def _fill_in_project(self, conversation: list[Message], scenario: str, found: KnownIds) -> None:
        """Give a scenario that was stored with no project the one that its file names."""
        first = next((message for message in conversation if message.project), None)
        if first is None or scenario not in found.events.values():
            return

        def fill_in(writer: Writer) -> None:
            stored = writer.ledger.find(scenario)
            if stored and stored.project is None:
                project = writer.add_project(str(first.project), first.remote)
                facts = {"project": project, "branch": first.branch, "client": first.client}
                writer.ledger.put_scenario(stored.model_copy(update=facts))

        if any(node.scenario.project is None for node in self._reads.nodes([scenario])):
            self._writes.transact([], fill_in)

    def _new_by_id(self, conversation: list[Message], found: KnownIds) -> list[Message]:
        """Find the new messages by id. A fork has its parent's ids, but for queued prompts."""
        scenario = conversation[0].scenario_id
        by_home: dict[str | None, list[Message]] = defaultdict(list)
        for message in conversation:
            by_home[_home(message, found)].append(message)
        new = by_home.pop(None, [])
        if end := _end_of_forgotten(conversation, found):
            new = self._without_forgotten_parent(new, conversation, end)
        for home, shared in by_home.items():
            if new and home != scenario:
                new = _without_queued(new, shared, conversation, self._stored(str(home)))
        for parent in {message.parent for message in new if message.parent}:
            # A fork of a fork names the turns by ids that were never stored.
            until = max(map(_seconds, self._stored(parent)), default=0)
            new = [m for m in new if m.parent != parent or _seconds(m) > until]
        for message in new:
            message.scenario_id = message.parent or scenario
        return new

    def _without_forgotten_parent(
        self, new: list[Message], fork: list[Message], end: int
    ) -> list[Message]:
        """Leave out a fork's records before `end`, and its title, which may quote them."""
        self._remarks.leave_out(fork[0].source, "a conversation that it was forked from")
        if end < len(fork):  # the parent may have ended in this prompt, under its queued id
            prompt = fork[end]
            queued_at = prompt.at and prompt.at - timedelta(seconds=_QUEUE_SECONDS)
            words = [tombstones.of_words(prompt, at) for at in (prompt.at, queued_at)]
            if look_up(self._reads, (), words).tombstones:
                end += 1
        inherited = {message.id for message in fork[:end]}
        return [m for m in new if not (m.id in inherited or m.copied or m.kind == "title")]

    def _new_by_content(
        self, conversation: list[Message], scenario: str, found: KnownIds
    ) -> list[Message]:
        """Find the new messages of a named scenario by their words."""
        if all(_home(m, found) == scenario and not m.own_id for m in conversation):
            return []
        given = []
        for message in conversation:
            home = _home(message, found)
            if home and home != scenario:
                self._remarks.misfiled.setdefault(str(message.source), home)
            elif message.former_scenario != scenario and _was_erased_as_misfiled(message, found):
                self._remarks.leave_out(message.source, f"the scenario {message.former_scenario}")
            else:
                given.append(message)
        overlap = _align(self._stored(scenario) if given else [], given, in_file=True)
        return self._number_new(overlap, lambda message: message.id.rpartition("-")[0])

    def _number_new(self, overlap: Overlap, prefix: Callable[[Message], str]) -> list[Message]:
        """Return the new messages, each with its prefix and a free number as its id. Note edits."""
        for g, s in sorted(overlap.changed.items()):
            message = overlap.given[g]
            if redact(overlap.stored[s].text) != message.text:  # newer rules may redact more
                self._remarks.edited[str(message.source)].append(message.line)
        new = [overlap.given[place] for place in overlap.new]
        taken = {message.id for message in overlap.stored}
        numbers = defaultdict[str, Iterator[int]](lambda: count(1))
        for message in new:
            start = prefix(message)
            ids = (f"{start}-{number}" for number in numbers[start])
            message.id = next(name for name in ids if name not in taken)
        return new

    def _new_in_unnamed(self, conversation: list[Message], last_try: bool) -> list[Message] | None:
        """Find the scenario of a conversation that has no id, and then its new messages."""
        first = conversation[0]
        if match := self._best_match(conversation):
            scenario, overlap = match
            only_a_part = not overlap.new and len(overlap.same) < len(overlap.stored)
            if not last_try and (overlap.changed or only_a_part):
                return None
        else:
            found = self._look_up(conversation, tombstones.to_look_for(conversation))
            erased = _was_erased_as_misfiled(first, found)
            if erased or tombstones.is_forgotten(conversation, found.tombstones):
                self._remarks.leave_out(first.source, f"the conversation on line {first.line}")
                return []
            scenario = next(filter(self._is_free, _scenario_ids(conversation)))
            overlap = Overlap([], conversation)
        self._claimed.add((scenario, first.source))
        for message in conversation:
            message.scenario_id = scenario
        ending = digest(scenario)[:16]
        return self._number_new(overlap, lambda message: f"{tombstones.of_words(message)}-{ending}")

    def _is_free(self, scenario: str) -> bool:
        """Return whether a scenario id is neither in use nor forgotten."""
        if self._revive:
            self._store.revive([tombstones.of_scenario(scenario)])
        return not (known.forgotten(self._reads, [scenario]) or self._stored(scenario))

    def _best_match(self, conversation: list[Message]) -> tuple[str, Overlap] | None:
        """Find the scenario that a conversation with no id repeats or continues."""
        matches = []
        for name in self._candidates(conversation):
            overlap = _align(self._stored(name), conversation, in_file=True)
            if len(overlap.same) == len(conversation) == len(overlap.stored):
                return name, overlap
            if _is_same_conversation(overlap):
                matches.append((name, overlap))
        return max(matches, key=lambda match: len(match[1].same), default=None)

    def _candidates(self, conversation: list[Message]) -> list[str]:
        """List the scenarios that may hold a conversation: by its id, its words and its file."""
        first, ids = conversation[0], _scenario_ids(conversation)
        names = [next(ids), next(ids)]
        while (names[-1], first.source) in self._claimed:  # the file has it word for word twice
            names.append(next(ids))
        names += known.holding(self._reads, conversation)
        names += self._spool.holding(self._user, tombstones.of_ends(conversation), first.source)
        by_ending, by_source = self._named_after_files
        if ending := re.search(f"{_ENDING}$", first.former_scenario or ""):
            alike = sorted(by_ending[ending[0]], key=lambda name: name != first.former_scenario)
            names += alike[:_NEAREST]
        if first.former_scenario not in names and first.at:
            starts = by_source[first.source]
            names += sorted(starts, key=lambda name: abs(starts[name] - _seconds(first)))[:_NEAREST]
        return [name for name in dict.fromkeys(names) if (name, first.source) not in self._claimed]

    @cached_property
    def _named_after_files(self) -> tuple[dict[str, list[str]], dict[str | None, dict[str, float]]]:
        """Index format 1's scenarios by the ending of their id, and their starts by their file."""
        by_ending: dict[str, list[str]] = defaultdict(list)
        by_source: dict[str | None, dict[str, float]] = defaultdict(dict)
        for name, source, opened_at in known.ending_in(self._reads, _ENDING):
            by_ending[re.findall(f"{_ENDING}$", name)[0]].append(name)
            by_source[source][name] = opened_at
        return by_ending, by_source


def _scenario_ids(conversation: Sequence[Message]) -> Iterator[str]:
    """Yield ids to try for a new scenario. The first does not change as the conversation grows."""
    first = conversation[0]
    opening = digest(tombstones.of_words(first, first.at if first.own_time else None))
    yield f"chat-{opening[:12]}"
    whole = digest(opening, *map(tombstones.of_words, conversation))
    yield from (f"chat-{digest(whole, attempt)[:12]}" for attempt in count(1))


def _is_same_conversation(overlap: Overlap) -> bool:
    """Return whether a file holds the stored conversation, and not another that begins alike."""
    given, stored, shared = overlap.given, overlap.stored, overlap.shared()
    pairs = overlap.same | overlap.changed
    if not pairs or (max(overlap.new, default=-1) > max(pairs) and not overlap.reaches_the_end()):
        return False
    changed = {g: s for g, s in overlap.changed.items() if not is_summary(given[g])}
    only_edited = all(is_edit(stored[s], given[g]) for g, s in changed.items())
    if all(given[g].own_time and given[g].at == stored[s].at for g, s in pairs.items()):
        return is_distinctive(shared) or (only_edited and len(changed) <= len(shared) + 1)
    same_file = given[0].source == stored[0].source
    if not changed:
        return is_distinctive(shared) or (len(shared) == len(stored) and same_file)
    return only_edited and len(changed) <= len(shared) and (same_file or is_distinctive(shared))


def _ids_of(message: Message) -> tuple[str, ...]:
    return message.id, *message.former_ids


def _home(message: Message, found: KnownIds) -> str | None:
    """Return the scenario that holds a message already."""
    return next((found.events[name] for name in _ids_of(message) if name in found.events), None)


def _end_of_forgotten(messages: Sequence[Message], found: KnownIds) -> int:
    """Return the index after the last message that was forgotten, alone or with its parent."""
    end = 0
    for number, message in enumerate(messages if found.tombstones else (), 1):
        own = set(map(tombstones.of_event, _ids_of(message)))
        if message.parent:
            own.add(tombstones.of_scenario(message.parent))
        if own & found.tombstones and not _home(message, found):
            end = number
    return end


def _was_erased_as_misfiled(message: Message, found: KnownIds) -> bool:
    """Return whether the user forgot a message under the scenario that format 1 gave it."""
    former = message.former_scenario or ""
    if tombstones.of_scenario(former) not in found.tombstones:
        return False
    by_event = any(tombstones.of_event(name) in found.tombstones for name in message.former_ids)
    return by_event or tombstones.of_events_in(former) not in found.tombstones


def _without_queued(
    new: list[Message], shared: list[Message], conversation: list[Message], theirs: list[Message]
) -> list[Message]:
    """Leave out the prompts that another scenario holds under the id of their queue record.

    `theirs` are that scenario's messages, and `shared` those of the conversation that it has by id.
    """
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
    """Leave out what both SpecStory and the client saved. The copy that came first counts.

    They word replies and tools differently, so a prompt that is known brings its whole turn along.
    """
    is_story = new[0].client == "specstory"
    other = [m for m in stored if (m.source or "").lower().endswith(".md") != is_story]
    held = Counter(map(role_and_words, other))
    kept, in_known_turn = [], False
    for message in new:
        is_held = held[role_and_words(message)] > 0
        held[role_and_words(message)] -= 1
        if message.role == "user":
            in_known_turn = is_held
        if message.kind == "title" or not (in_known_turn or is_held):
            kept.append(message)
    return kept


def _seconds(message: Message) -> float:
    return message.at.timestamp() if message.at else 0
