"""Align a conversation with a scenario's stored messages, when it has no ids to rely on.

A conversation comes again in many forms: whole, as a window of its last turns, behind a summary,
or with a line edited. A message is known by its words and its neighbours, so that the same words
said a second time are a second message.
"""

import re
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Sequence
from datetime import timedelta
from difflib import SequenceMatcher
from itertools import pairwise

from affectgraph.model.messages import Message

Pairs = dict[int, int]
"""Maps an index `g` of the given messages to an index `s` of the stored ones."""
_Key = Callable[[Message, int], object]

_SAME_TIME = timedelta(minutes=1)  # a spreadsheet drops the seconds
_LEAD = 3  # how many messages may stand for a dropped past, before the turns that were kept
_DISTINCTIVE_BYTES = 12
_ENOUGH_VARIETY = 3  # so many different messages do not match by chance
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


def role_and_words(message: Message) -> tuple[str | None, str]:
    """Return what two messages must share to be the same, ignoring white space."""
    return message.role, " ".join(message.text.split())


def is_distinctive(messages: Sequence[Message]) -> bool:
    """Return whether the user says more than a greeting or a yes, which any chat may hold."""
    said = {m.text for m in messages if m.role == "user"}
    return len(said) > 1 or sum(len(text.encode()) for text in said) >= _DISTINCTIVE_BYTES


def is_one_turn(messages: Sequence[Message]) -> bool:
    """Return whether the user speaks at most once."""
    return sum(message.role == "user" for message in messages) <= 1


def is_summary(message: Message) -> bool:
    """Return whether a message announces itself as a summary of earlier turns."""
    return message.role != "tool" and bool(_SUMMARY.match(message.text[:200]))


def is_blanked(message: Message) -> bool:
    """Return whether a message's text was replaced by a placeholder, such as `[removed]`."""
    return bool(_BLANKED.fullmatch(message.text[:200]))


def is_edit(stored: Message, given: Message) -> bool:
    """Return whether `given` could be `stored` with a typo fixed or a name blanked.

    Another number makes it another message, as in "order 17" and "order 19".
    """
    old, new = stored.text[:1000], given.text[:1000]
    numbers_kept = set(re.findall(r"\d+", new)) <= set(re.findall(r"\d+", old))
    return is_blanked(given) or (numbers_kept and _are_similar(old, new))


def _are_similar(old: str, new: str) -> bool:
    return SequenceMatcher(None, old[:1000], new[:1000], autojunk=False).ratio() >= 0.6


class Overlap:
    """The alignment of the `given` messages with the `stored` ones of a scenario.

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
        self.stored, self.given = stored, given
        self._in_file, self._by_turn = in_file, by_turn
        numbers: dict[object, int] = {}  # equal messages get equal numbers
        self._old = [numbers.setdefault(role_and_words(m), len(numbers)) for m in stored]
        self._new = [numbers.setdefault(role_and_words(m), len(numbers)) for m in given]
        if not (in_file or is_one_turn(given)):
            self._ignore_retrieved_context()
        pairs = (self._by_id_or_time() or self._by_words()) if stored and given else {}
        if in_file and pairs:
            pairs |= self._out_of_order(pairs)
        pairs |= self._fill_gaps(pairs)
        self.same = {g: s for g, s in sorted(pairs.items()) if self._new[g] == self._old[s]}
        self.changed = {g: s for g, s in pairs.items() if g not in self.same}
        self.new = [
            g for g in range(len(given)) if g not in pairs and not self._is_opening_summary(g)
        ]

    def reaches_the_end(self) -> bool:
        """Return whether the last stored message has a partner."""
        return len(self.stored) - 1 in (*self.same.values(), *self.changed.values())

    def extends(self) -> bool:
        """Return whether the given messages are all the stored ones in order, and then new ones."""
        in_order = all(self.same.get(s) == s for s in range(len(self.stored)))
        return in_order and len(self.stored) + len(self.new) == len(self.given)

    def shared(self) -> list[Message]:
        """Return the given messages that are stored as given."""
        return [self.given[g] for g in self.same]

    def _is_opening_summary(self, place: int) -> bool:
        """Return whether a message is a summary that stands for the stored past."""
        message, has_more = self.given[place], place < len(self.given) - 1
        opens = place == 0 or (place < _LEAD and message.role == "user")
        return bool(self.stored) and opens and has_more and is_summary(message)

    def _ignore_retrieved_context(self) -> None:
        """Match a bare prompt with a stored one that had retrieved text around it."""
        asked = {self._old[s + 1]: s for s, m in enumerate(self.stored[:-1]) if m.role == "user"}
        for g, message in enumerate(self.given[:-1]):
            if message.role == "user" and (s := asked.get(self._new[g + 1])) is not None:
                bare, full = message.text.strip(), self.stored[s].text.strip()
                if "\n" in full and bare != full and (full.endswith(bare) or full.startswith(bare)):
                    self._new[g] = self._old[s]

    def _by_id_or_time(self) -> Pairs:
        """Pair by the source's ids, and then by equal words at the source's own time."""
        places = {message.id: s for s, message in enumerate(self.stored)}
        pairs: Pairs = {}
        for g, message in enumerate(self.given):
            ids = [message.id] if message.own_id or message.own_time else []
            ids += [former for former in message.former_ids if former != message.id]
            if found := [places[name] for name in ids if name in places]:
                pairs[g] = found[0]
        timed = (g for g, message in enumerate(self.given) if message.own_time)
        self._pair_by(lambda m, words: (m.at, words), timed, sorted(places.values()), pairs)
        return pairs

    def _pair_by(
        self, key: _Key, given: Iterable[int], stored: Iterable[int], pairs: Pairs
    ) -> None:
        """Add to `pairs` each free given message, with the first free stored one of equal key."""
        free, taken = defaultdict[object, deque[int]](deque), set(pairs.values())
        for s in stored:
            if s not in taken:
                free[key(self.stored[s], self._old[s])].append(s)
        for g in (g for g in given if g not in pairs):
            alike = free[key(self.given[g], self._new[g])]
            partner = next((s for s in alike if self._times_agree(g, s)), None)
            if partner is not None:
                pairs[g] = partner
                alike.remove(partner)

    def _by_words(self) -> Pairs:
        """Pair by text: on the stored suffix, unless runs elsewhere explain more."""
        first, last = self.given[0], self.stored[-1]
        if first.own_time and first.at and last.at and first.at > last.at:
            return {}
        pairs = self._by_suffix()
        if len(pairs) < len(self.stored):
            other = self._by_common_runs()
            if not pairs or self._explains_more(other, pairs):
                pairs = other
        if is_one_turn(self.given) and not self._in_file:  # a longer history may get fresh ids
            pairs = {g: s for g, s in pairs.items() if not self.given[g].own_id}
        return {g: s for g, s in pairs.items() if self._times_agree(g, s)}

    def _explains_more(self, other: Pairs, suffix: Pairs) -> bool:
        """Return whether `other` aligns more distinct messages than the suffix match does."""
        places = set(other.values())
        span = range(min(places, default=0), max(places, default=0))
        if any(self.stored[s].role == "user" and s not in places for s in span):
            return False
        beyond = {g: s for g, s in other.items() if g >= min(suffix)}
        margin = 0 if len(self.stored) - 1 in places else 1
        return self._variety(beyond) > self._variety(suffix) + margin

    def _variety(self, pairs: Pairs) -> int:
        """Count the distinct messages among the pairs."""
        return len({self._new[place] for place in pairs})

    def _times_agree(self, given: int, stored: int) -> bool:
        """Return False if a message's own time is too far from the stored one's."""
        new, old = self.given[given], self.stored[stored]
        return not (new.own_time and new.at and old.at) or abs(new.at - old.at) <= _SAME_TIME

    def _by_suffix(self) -> Pairs:
        """Pair the stored messages' end with the given ones' start, which is the usual case."""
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
        """Return whether the `lead` messages before a suffix match stand for a dropped past.

        Else a new turn that ends in a stock reply would be taken for a summary and its tail.
        """
        kept, goes_on = self.given[lead : lead + size], lead + size < len(self.given)
        if any(map(is_summary, self.given[:lead])):
            return goes_on or size > 1
        has_user = any(message.role == "user" for message in kept)
        if not (size > 1 and has_user and goes_on):
            return False
        vouched = is_distinctive(kept) or not self._by_turn
        return self._first_new_prompt({lead: len(self.stored) - size}, vouched=vouched) is None

    def _first_new_prompt(self, pairs: Pairs, *, vouched: bool) -> int | None:
        """Find the first new user message before the last pair. All after it is new too.

        If the pairs are `vouched` for, a prompt that stands in for a longer stored stretch is
        taken for a summary, unless it is a variant of that stretch's last prompt.
        """
        for (g0, s0), (g1, s1) in pairwise([(-1, -1), *sorted(pairs.items())]):
            theirs = [m for m in self.stored[s0 + 1 : s1] if m.role == "user"]
            for g in range(g0 + 1, g1):
                message = self.given[g]
                kept = any(role_and_words(message) == role_and_words(other) for other in theirs)
                if message.role != "user" or kept or is_summary(message):
                    continue
                stands_in = s1 - s0 > g1 - g0 and theirs and vouched
                if not stands_in or _are_similar(theirs[-1].text, message.text):
                    return g
        return None

    def _by_common_runs(self) -> Pairs:
        """Pair a history that has branched, lost some messages, or is an older one sent again."""
        pairs = self._longest_runs()
        if not self._in_file:
            vouched = is_distinctive([self.given[g] for g in pairs if g])
            new = self._first_new_prompt(pairs, vouched=vouched)
            pairs = {g: s for g, s in pairs.items() if new is None or g < new}
            while pairs and self._ends_by_chance(pairs):
                del pairs[max(pairs)]
        return pairs if pairs and self._is_more_than_chance(pairs) else {}

    def _is_more_than_chance(self, pairs: Pairs) -> bool:
        """Return whether common runs are dense enough, and varied or well placed, to count."""
        lead = min(pairs) if self._in_file and 0 in pairs.values() else 0  # an earlier part
        if max(pairs) + 1 - lead - len(pairs) > max(_LEAD, len(pairs) / 2):
            return False
        whole, opens = len(pairs) == len(self.given), pairs.get(0) == 0
        answers = 0 in pairs and len(self.given) > 1 and self._awaits_its_answer(pairs[0])
        convincing = answers or self._variety(pairs) >= _ENOUGH_VARIETY
        if not is_one_turn(self.given):
            leads_up = self._in_file and pairs.get(len(self.given) - len(pairs)) == 0
            starts_alike = opens or {0, 1} <= pairs.keys()
            return convincing or whole or starts_alike or (leads_up and len(pairs) > 1)
        if self._by_turn:
            return convincing and not whole
        return convincing or opens or (whole and len(pairs) > 1)

    def _longest_runs(self) -> Pairs:
        """Pair the common start, and then the longest common runs."""
        old, new = self._old, self._new
        differ = (i for i, (a, b) in enumerate(zip(old, new, strict=False)) if a != b)
        shared = next(differ, min(len(old), len(new)))
        if shared <= _LEAD and shared < len(new):  # a window may open as the whole did
            shared = 0
        long = (len(old) - shared) * (len(new) - shared) > _MOST_COMPARISONS
        runs = SequenceMatcher(None, old[shared:], new[shared:], autojunk=long)
        return {i: i for i in range(shared)} | {
            shared + given + i: shared + stored + i
            for stored, given, size in runs.get_matching_blocks()
            for i in range(size)
        }

    def _ends_by_chance(self, pairs: Pairs) -> bool:
        """Return whether the last pair is only a stock reply to a new user message."""
        said = [g for g in range(max(pairs) + 1) if self.given[g].role == "user"]
        return bool(said) and said[-1] not in pairs and not is_summary(self.given[said[-1]])

    def _awaits_its_answer(self, place: int) -> bool:
        """Return whether a stored prompt is followed by another, or by a cut-off streamed reply."""
        if place + 1 == len(self.stored) or self.stored[place].role != "user":
            return False
        stored, given = self.stored[place + 1], self.given[1].text
        return stored.role == "user" or (given != stored.text and given.startswith(stored.text))

    def _out_of_order(self, pairs: Pairs) -> Pairs:
        """Pair the rest of the stored messages, if all of them are given in another order."""
        free: dict[int, deque[int]] = defaultdict(deque)
        for place in (g for g in range(len(self.given)) if g not in pairs):
            free[self._new[place]].append(place)
        found: Pairs = {}
        for place in sorted(set(range(len(self.stored))) - set(pairs.values())):
            if not (alike := free[self._old[place]]) or not self._times_agree(alike[0], place):
                return {}
            found[alike.popleft()] = place
        return found if self._variety(found) > 1 else {}

    def _fill_gaps(self, pairs: Pairs) -> Pairs:
        """Pair what lies in the same gap on both sides: by equal words, and then by role alone."""
        found: Pairs = {}
        taken = set(pairs.values())
        bounds = [(-1, -1), *sorted(pairs.items()), (len(self.given), len(self.stored))]
        for (g0, s0), (g1, s1) in pairwise(bounds):
            given = range(g0 + 1, g1)
            if not given:
                continue
            stored = [s for s in range(s0 + 1, s1) if s not in taken]
            gap: Pairs = {}
            if g1 == len(self.given):
                gap = self._at_the_end(given, stored, anchored=bool(pairs))
            else:
                step = -1 if g0 < 0 else 1  # before the first pair, go backwards from it
                self._pair_by(lambda _, words: words, given[::step], stored[::step], gap)
                self._pair_by(lambda m, _: m.role, given[::step], stored[::step], gap)
            found |= gap
            taken.update(gap.values())
        return found

    def _at_the_end(self, given: Sequence[int], stored: Sequence[int], *, anchored: bool) -> Pairs:
        """Pair the messages after the last pair, for as long as each resembles its partner."""
        found: Pairs = {}
        for g, s in zip(given, stored, strict=False):
            new, old = self.given[g], self.stored[s]
            same_time = new.own_time and new.at == old.at
            if not (anchored or (self._in_file and (same_time or new.source == old.source))):
                break
            edited = self._in_file and ((anchored and same_time) or is_edit(old, new))
            resembles = new.role == old.role and (edited or self._new[g] == self._old[s])
            if not (resembles and self._times_agree(g, s)):
                break
            found[g] = s
        return found
