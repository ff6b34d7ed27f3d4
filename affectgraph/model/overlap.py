"""Find which messages of a conversation are stored already, when they have no ids to rely on.

A conversation comes again in many forms: whole, as a window of its last turns, behind a summary,
or with a line edited. A message is known by its words and its neighbours, so that the same words
said a second time are a second message.
"""

import re
from collections import defaultdict, deque
from collections.abc import Sequence
from datetime import timedelta
from difflib import SequenceMatcher
from itertools import pairwise

from affectgraph.model.messages import Message

Pairs = dict[int, int]
"""From a place in the given messages to a place in the stored ones."""

_SAME_TIME = timedelta(minutes=1)  # a spreadsheet drops the seconds
_LEAD = 3  # how many messages may stand for a dropped past, before the turns that were kept
_DISTINCTIVE_BYTES = 12
_MOST_COMPARISONS = 4_000_000
_SUMMARY = re.compile(
    r"\W{0,9}(?:(?:here is|here's|this is|below is) )?(?:an? |the )?"
    r"(?:(?:summary of (?:\w+ ){0,3}(?:conversation|chat|messages|discussion|turns)"
    r"|(?:(?:previous|earlier|prior) )?(?:(?:conversation|chat|context|history)[ _])?summary)"
    r"(?: so far| to date| earlier| above)? ?(?:[:>\]*\n]|[-—] )|this session is being continued"
    r"|.{0,8}(?:对话|聊天|会话).{0,4}(?:摘要|总结)(?:如下)?[:：\]】])",
    re.IGNORECASE,
)
_BLANKED = re.compile(r"[\W_xX█]*|\W*(?:redacted|removed|deleted|hidden|已删除|已隐藏)\W*", re.I)


def words_of(message: Message) -> tuple[str | None, str]:
    return message.role, " ".join(message.text.split())


def is_distinctive(messages: Sequence[Message]) -> bool:
    """Whether the user says more in them than a greeting or a yes, which any talk may hold."""
    said = {m.text for m in messages if m.role == "user"}
    return len(said) > 1 or sum(len(text.encode()) for text in said) >= _DISTINCTIVE_BYTES


def is_one_turn(messages: Sequence[Message]) -> bool:
    return sum(message.role == "user" for message in messages) <= 1


def is_summary(message: Message) -> bool:
    return message.role != "tool" and bool(_SUMMARY.match(message.text[:200]))


def is_blanked(message: Message) -> bool:
    return bool(_BLANKED.fullmatch(message.text[:200]))


def is_edit(stored: Message, given: Message) -> bool:
    """Whether `given` could be `stored` with a typo fixed or a name blanked.

    Another number makes it another message, as in "order 17" and "order 19".
    """
    old, new = stored.text[:1000], given.text[:1000]
    numbers_kept = set(re.findall(r"\d+", new)) <= set(re.findall(r"\d+", old))
    return is_blanked(given) or (numbers_kept and _are_alike(old, new))


def _are_alike(old: str, new: str) -> bool:
    return SequenceMatcher(None, old[:1000], new[:1000], autojunk=False).ratio() >= 0.6


class Overlap:
    """How the `given` messages lie on the `stored` ones of a scenario.

    `same` pairs the messages that are stored as given. `changed` pairs those that take a stored
    one's place: an edit, a shortened tool result, a summary. All others are `new`.

    `in_file` allows edits at the end: in a live history, a reworded last turn is a new message.
    `by_turn` says that this caller sends each turn alone, so that old words are a true repeat.
    """

    def __init__(
        self,
        stored: Sequence[Message],
        given: Sequence[Message],
        *,
        in_file: bool = False,
        by_turn: bool = False,
    ) -> None:
        self.stored, self.given, self._in_file, self._by_turn = stored, given, in_file, by_turn
        numbers: dict[object, int] = {}
        self._old = [numbers.setdefault(words_of(m), len(numbers)) for m in stored]
        self._new = [numbers.setdefault(words_of(m), len(numbers)) for m in given]
        if not (in_file or is_one_turn(given)):
            self._see_through_context()
        pairs = self._by_id_or_time() or self._by_words() if stored and given else {}
        pairs |= self._out_of_order(pairs) if in_file and pairs else {}
        pairs |= self._between(pairs)
        self.same = {g: s for g, s in sorted(pairs.items()) if self._new[g] == self._old[s]}
        self.changed = {g: s for g, s in pairs.items() if g not in self.same}
        self.new = [g for g in range(len(given)) if g not in pairs and not self._retells(g)]

    def reaches_the_end(self) -> bool:
        return len(self.stored) - 1 in (*self.same.values(), *self.changed.values())

    def _retells(self, place: int) -> bool:
        """Whether it is a summary that opens the history of a scenario that has a past."""
        message, has_more = self.given[place], place < len(self.given) - 1
        opens = place == 0 or (place < _LEAD and message.role == "user")
        return bool(self.stored) and opens and has_more and is_summary(message)

    def _see_through_context(self) -> None:
        """A prompt may be sent once with retrieved text around it, and kept in the history bare."""
        asked = {self._old[s + 1]: s for s, m in enumerate(self.stored[:-1]) if m.role == "user"}
        for g, message in enumerate(self.given[:-1]):
            if message.role == "user" and (s := asked.get(self._new[g + 1])) is not None:
                bare, full = message.text.strip(), self.stored[s].text.strip()
                if "\n" in full and bare != full and (full.endswith(bare) or full.startswith(bare)):
                    self._new[g] = self._old[s]

    def _by_id_or_time(self) -> Pairs:
        places = {message.id: place for place, message in enumerate(self.stored)}
        pairs: Pairs = {}
        for place, message in enumerate(self.given):
            ids = [message.id] if message.own_id or message.own_time else []
            ids += [former for former in message.former_ids if former != message.id]
            if found := [places[name] for name in ids if name in places]:
                pairs[place] = found[0]
        free: dict[object, deque[int]] = defaultdict(deque)
        for place in sorted(set(places.values()) - set(pairs.values())):
            free[self.stored[place].at, self._old[place]].append(place)
        for place, message in enumerate(self.given):
            if message.own_time and place not in pairs and free[message.at, self._new[place]]:
                pairs[place] = free[message.at, self._new[place]].popleft()
        return pairs

    def _by_words(self) -> Pairs:
        first, last = self.given[0], self.stored[-1]
        if first.own_time and first.at and last.at and first.at > last.at:
            return {}
        pairs = self._on_the_end()
        if len(pairs) < len(self.stored):
            other = self._anywhere()
            if not pairs or self._explains_more(other, pairs):
                pairs = other
        alone = is_one_turn(self.given)  # in a longer history, ids may have been made anew
        return {
            g: s
            for g, s in pairs.items()
            if self._on_time(g, s) and not (alone and self.given[g].own_id and not self._in_file)
        }

    def _explains_more(self, other: Pairs, on_the_end: Pairs) -> bool:
        """Whether the match on the end is chance, as when a talk ends as it began."""
        places = set(other.values())
        span = range(min(places, default=0), max(places, default=0))
        if any(self.stored[s].role == "user" and s not in places for s in span):
            return False
        beyond = {g: s for g, s in other.items() if g >= min(on_the_end)}
        margin = 0 if len(self.stored) - 1 in places else 1
        return self._variety(beyond) > self._variety(on_the_end) + margin

    def _variety(self, pairs: Pairs) -> int:
        return len({self._new[place] for place in pairs})

    def _on_time(self, given: int, stored: int) -> bool:
        new, old = self.given[given], self.stored[stored]
        return not (new.own_time and new.at and old.at) or abs(new.at - old.at) <= _SAME_TIME

    def _on_the_end(self) -> Pairs:
        """The usual case: the given messages go on from the stored ones' end."""
        old, new = self._old, self._new
        for lead in range(min(_LEAD + 1, len(new))):
            for size in range(min(len(old), len(new) - lead), 0, -1):
                if old[-size] != new[lead] or old[-1] != new[lead + size - 1]:
                    continue
                if old[-size:] == new[lead : lead + size]:
                    if lead == 0 or self._follows_a_summary(lead, size):
                        return {lead + i: len(old) - size + i for i in range(size)}
                    break
        return {}

    def _follows_a_summary(self, lead: int, size: int) -> bool:
        """Else a new turn that ends in a stock reply would be taken for a summary and its tail."""
        kept, goes_on = self.given[lead : lead + size], lead + size < len(self.given)
        if any(map(is_summary, self.given[:lead])):
            return goes_on or size > 1
        has_user = any(message.role == "user" for message in kept)
        if not (size > 1 and has_user and goes_on):
            return False
        first = {lead: len(self.stored) - size}
        return (
            self._first_new_prompt(first, vouched=is_distinctive(kept) or not self._by_turn) is None
        )

    def _first_new_prompt(self, pairs: Pairs, *, vouched: bool) -> int | None:
        """A message of the user's before the last pair that is no summary, so all after it is new.

        A summary stands for more messages than it has, and is not a variant of the last of them.
        """
        for (g0, s0), (g1, s1) in pairwise([(-1, -1), *sorted(pairs.items())]):
            theirs = [m for m in self.stored[s0 + 1 : s1] if m.role == "user"]
            for g in range(g0 + 1, g1):
                message = self.given[g]
                kept = any(words_of(message) == words_of(other) for other in theirs)
                if message.role != "user" or kept or is_summary(message):
                    continue
                stands_in = s1 - s0 > g1 - g0 and theirs and vouched
                if not stands_in or _are_alike(theirs[-1].text, message.text):
                    return g
        return None

    def _anywhere(self) -> Pairs:
        """A history that has branched, lost some messages, or is an older one sent again."""
        pairs = self._longest_runs()
        vouched = is_distinctive([self.given[place] for place in pairs if place])
        if (
            not self._in_file
            and (new := self._first_new_prompt(pairs, vouched=vouched)) is not None
        ):
            pairs = {g: s for g, s in pairs.items() if g < new}
        while pairs and not self._in_file and self._ends_by_chance(pairs):
            del pairs[max(pairs)]
        if not pairs:
            return {}
        whole, variety = len(pairs) == len(self.given), self._variety(pairs)
        opens = pairs.get(0) == 0
        answers = 0 in pairs and len(self.given) > 1 and self._awaits_its_answer(pairs[0])
        lead = min(pairs) if self._in_file and 0 in pairs.values() else 0  # an earlier part
        if max(pairs) + 1 - lead - len(pairs) > max(_LEAD, len(pairs) / 2):
            return {}
        if not is_one_turn(self.given):
            leads_up = pairs.get(len(self.given) - len(pairs)) == 0 and len(pairs) > 1
            likely = variety >= 3 or whole or opens or answers or {0, 1} <= pairs.keys()
            likely |= self._in_file and leads_up
        elif self._by_turn:
            likely = not whole and (variety >= 3 or answers)
        else:
            likely = variety >= 3 or answers or (opens if not whole else opens or len(pairs) > 1)
        return pairs if likely else {}

    def _longest_runs(self) -> Pairs:
        old, new = self._old, self._new
        differ = (i for i, (a, b) in enumerate(zip(old, new, strict=False)) if a != b)
        shared = next(differ, min(len(old), len(new)))
        shared *= shared > _LEAD or shared == len(new)  # a window may open as the whole did
        long = (len(old) - shared) * (len(new) - shared) > _MOST_COMPARISONS
        runs = SequenceMatcher(None, old[shared:], new[shared:], autojunk=long)
        return {i: i for i in range(shared)} | {
            shared + given + i: shared + stored + i
            for stored, given, size in runs.get_matching_blocks()
            for i in range(size)
        }

    def _ends_by_chance(self, pairs: Pairs) -> bool:
        """Whether the last pair is only a stock reply to a message of the user's that is new."""
        said = [g for g in range(max(pairs) + 1) if self.given[g].role == "user"]
        return bool(said) and said[-1] not in pairs and not is_summary(self.given[said[-1]])

    def _awaits_its_answer(self, place: int) -> bool:
        """Whether another talk's message came next, or only the start of a streamed reply."""
        if place + 1 == len(self.stored) or self.stored[place].role != "user":
            return False
        stored, given = self.stored[place + 1], self.given[1].text
        return stored.role == "user" or (given != stored.text and given.startswith(stored.text))

    def _out_of_order(self, pairs: Pairs) -> Pairs:
        """The rest of the stored messages, if all are given: its parts came in another order."""
        free: dict[int, deque[int]] = defaultdict(deque)
        for place in (g for g in range(len(self.given)) if g not in pairs):
            free[self._new[place]].append(place)
        found: Pairs = {}
        for place in sorted(set(range(len(self.stored))) - set(pairs.values())):
            if not (alike := free[self._old[place]]) or not self._on_time(alike[0], place):
                return {}
            found[alike.popleft()] = place
        return found if self._variety(found) > 1 else {}

    def _between(self, pairs: Pairs) -> Pairs:
        """Pair what lies in the same gap on both sides."""
        found: Pairs = {}
        taken = set(pairs.values())
        marks = [(-1, -1), *sorted(pairs.items()), (len(self.given), len(self.stored))]
        for (g0, s0), (g1, s1) in pairwise(marks):
            given = range(g0 + 1, g1)
            stored = [s for s in range(s0 + 1, s1) if s not in taken] if given else []
            if g1 == len(self.given):
                gap = self._at_the_end(given, stored, anchored=bool(pairs))
            elif g0 < 0:
                gap = self._in_a_gap(given[::-1], stored[::-1])
            else:
                gap = self._in_a_gap(given, stored)
            found |= gap
            taken |= set(gap.values())
        return found

    def _in_a_gap(self, given: Sequence[int], stored: Sequence[int]) -> Pairs:
        """By the same words first, and then by role alone."""
        backwards = len(stored) > 1 and stored[0] > stored[1]
        found: Pairs = {}
        for by_words in (True, False):
            free: dict[object, list[int]] = defaultdict(list)
            for s in sorted(set(stored) - set(found.values()), reverse=backwards):
                free[self._old[s] if by_words else self.stored[s].role].append(s)
            for g in (g for g in given if g not in found):
                alike = free[self._new[g] if by_words else self.given[g].role]
                if (place := next((s for s in alike if self._on_time(g, s)), None)) is not None:
                    found[g] = place
                    alike.remove(place)
        return found

    def _at_the_end(self, given: Sequence[int], stored: Sequence[int], *, anchored: bool) -> Pairs:
        """Nothing after them vouches for these, so each must be like its partner."""
        found: Pairs = {}
        for g, s in zip(given, stored, strict=False):
            new, old = self.given[g], self.stored[s]
            same_time = new.own_time and new.at == old.at
            if not (anchored or (self._in_file and (same_time or new.source == old.source))):
                break
            edited = self._in_file and ((anchored and same_time) or is_edit(old, new))
            if new.role != old.role or not self._on_time(g, s):
                break
            if not (edited or self._new[g] == self._old[s]):
                break
            found[g] = s
        return found
