"""Recall for one user: understand the query, search, and note the use."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from affectgraph.errors import InvalidInputError
from affectgraph.graph.reads import View
from affectgraph.graph.search import last_felt
from affectgraph.graph.store import Store
from affectgraph.model.limits import (
    MAX_HITS,
    MAX_QUERY,
    check_choice,
    check_count,
    check_name,
    check_number,
    check_text,
    check_time,
)
from affectgraph.model.recall import FEELINGS, ORDERS, Hit, Intent
from affectgraph.model.scenarios import StoredPersona
from affectgraph.recall.names import take_names
from affectgraph.recall.search import Search
from affectgraph.settings import Settings
from affectgraph.understand.intent import READ, parse_query
from affectgraph.understand.phrases import find_phrases
from affectgraph.understand.protocols import QueryReader, Reader, Utterance


class Recall:
    """One user's `understand` and `recall`."""

    def __init__(
        self,
        store: Store,
        persona: Callable[[], StoredPersona],
        search: Search,
        reader: Reader,
        query_reader: QueryReader,
    ) -> None:
        self._store, self._persona, self._search = store, persona, search
        self._reader, self._query_reader = reader, query_reader

    def understand(
        self, query: str, parts: Mapping[str, Any], now: datetime, settings: Settings
    ) -> Intent:
        """`parts` are given outright, and replace what the query's words say."""
        query, given = check_text(query, "The query", MAX_QUERY), dict(parts)
        for name in {"since", "until"} & {
            name for name, value in given.items() if value is not None
        }:
            given[name] = check_time(given[name], name, settings.zone_of_bare_times)
        like = given.pop("like", None)
        query, names = (
            take_names(self._store.reads, self._persona, query)
            if len(query) <= READ
            else (query, {})
        )
        explicit, intent = (
            Explicit(**given),
            parse_query(query, now.astimezone(settings.zone), bool(names)),
        )
        intent = intent.model_copy(update=names)
        if like is None and not (explicit.feeling or explicit.arc or explicit.topic):
            intent = self._query_reader.refine(query, intent)
        if like is not None:
            (reading,) = self._reader.read([Utterance(check_text(like, "like", MAX_QUERY))])
            intent = _feeling_like(intent, reading.label).model_copy(update={"like_now": False})
        return explicit.over(intent)

    def hits(
        self,
        view: View,
        intent: Intent,
        limit: int,
        min_score: float,
        *,
        cold: bool,
        boundaries: bool,
    ) -> list[Hit]:
        limit, min_score = (
            check_count(limit, "limit", 1, MAX_HITS),
            check_number(min_score, "min_score"),
        )
        leave_out = set()
        if intent.like_now:  # the one case where the present mood counts, as it was asked for
            latest = last_felt(view.reads, view.now)
            if latest is None or latest.last_emotion is None:
                return []
            intent = _feeling_like(intent, latest.last_emotion.label)
            leave_out.add(latest.id)
        if not boundaries:
            view = view._replace(persona=view.persona.model_copy(update={"boundaries": ()}))
        hits = self._search.hits(view, intent, limit, min_score, leave_out, cold=cold)
        if hits:
            self._store.note_recall(hits[0].scenario_id, min(view.now, datetime.now(UTC)))
        return hits


def _feeling_like(intent: Intent, label: str) -> Intent:
    return intent.model_copy(update={"arc": (("calm" if label == "neutral" else label,),)})


def feeling_named(word: object, what: str) -> str:
    """A label, or any listed word for one, such as "furious"."""
    name = check_name(word, what).strip().lower()
    found = [] if name in FEELINGS else find_phrases(name)
    return check_choice(
        found[0].feeling if found else name.replace("neutral", "calm"), what, FEELINGS
    )


def _feelings(words: str | Sequence[str], what: str) -> tuple[str, ...]:
    listed = [words] if isinstance(words, str) else words
    if not isinstance(listed, Sequence) or len(listed) > len(FEELINGS):
        raise InvalidInputError(f"{what} must be a feeling or a short list of them.")
    return tuple(feeling_named(word, what) for word in listed)


@dataclass(frozen=True)
class Explicit:
    """The parts of a query that a caller gives outright.

    Each part that is given replaces what the query's words say about it.
    """

    topic: str | None = None
    feeling: str | Sequence[str] | None = None
    arc: Sequence[str] | None = None
    avoid: str | Sequence[str] | None = None
    solved: bool | None = None
    since: datetime | None = None
    until: datetime | None = None
    order: str | None = None
    domain: str | None = None
    project: str | None = None
    client: str | None = None
    file: str | None = None
    exclude: str | Sequence[str] | None = None

    def over(self, intent: Intent) -> Intent:
        changes: dict[str, Any] = {}
        strict = []
        if self.feeling and self.arc:
            raise InvalidInputError("Give a feeling or an arc, not both.")
        if self.topic is not None:
            changes["topic"] = self.topic
        if self.feeling or self.arc:
            stages = [(name,) for name in _feelings(self.arc or (), "arc")]
            arc = tuple(stages or [_feelings(self.feeling or (), "feeling")])
            changes |= {"arc": arc, "certainty": 1.0, "like_now": False, "feeling_words": ""}
        if self.avoid:
            changes["avoid"] = _feelings(self.avoid, "avoid")
        if self.solved is not None:
            changes["solved"] = bool(self.solved)
            strict.append("solved")
        if self.since or self.until:
            if self.since and self.until and self.since >= self.until:
                raise InvalidInputError("since must come before until.")
            changes |= {"since": self.since, "until": self.until}
            strict.append("window")
        if self.order is not None:
            changes["order"] = check_choice(self.order, "order", ORDERS)
        for name in ("domain", "project", "client", "file"):
            if (value := getattr(self, name)) is not None:
                changes[name] = check_name(value, f"The {name}")
        if self.exclude:
            ids = [self.exclude] if isinstance(self.exclude, str) else self.exclude
            if not isinstance(ids, Collection) or len(ids) > MAX_HITS:
                raise InvalidInputError(f"exclude must be a list of at most {MAX_HITS} ids.")
            changes["exclude"] = tuple(check_name(one, "A scenario id") for one in ids)
        return intent.model_copy(update=changes | {"strict": tuple(strict)})
