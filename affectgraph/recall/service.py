"""Recall for one user: understand the query, search, and note the use."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from affectgraph.errors import InvalidInputError
from affectgraph.graph.reads import View
from affectgraph.graph.search import known_names, last_felt
from affectgraph.graph.store import Store
from affectgraph.loaders.projects import KnownProjects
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
from affectgraph.recall.search import Search
from affectgraph.settings import Settings
from affectgraph.understand.intent import MAX_PARSED_QUERY, parse_query
from affectgraph.understand.literals import is_pasted, literals_in
from affectgraph.understand.names import client_in, file_in, projects_in
from affectgraph.understand.phrases import find_phrases
from affectgraph.understand.protocols import QueryReader, Reader, Utterance

_NAMES = ("domain", "project", "client", "file")
_TIMES = ("since", "until")
_PARTS = {"topic", "feeling", "arc", "avoid", "like", "solved", "order", "exclude"}


@dataclass
class Recall:
    """One user's `understand` and `recall`."""

    _store: Store
    _persona: Callable[[], StoredPersona]
    _search: Search
    _reader: Reader
    _query_reader: QueryReader

    def understand(
        self, query: str, parts: Mapping[str, Any], now: datetime, settings: Settings
    ) -> Intent:
        """Read a query. `parts` are given outright, and replace what its words say."""
        query = check_text(query, "The query", MAX_QUERY)
        if unknown := sorted(parts.keys() - {*_PARTS, *_NAMES, *_TIMES}):
            raise TypeError(f"A query has no part {unknown[0]!r}.")
        given = {name: value for name, value in parts.items() if value is not None}
        for name in given.keys() & _TIMES:
            given[name] = check_time(given[name], name, settings.zone_of_bare_times)
        is_worded = len(query) <= MAX_PARSED_QUERY and not is_pasted(query)
        literals = literals_in(query)
        query, names = self._take_names(query) if is_worded else (query, {})
        read = self._query_reader.asked_in
        intent = parse_query(query, now.astimezone(settings.zone), read, bool(names))
        if intent.since and (persona := self._persona()).timezone:
            intent = parse_query(query, now.astimezone(persona.zone), read, bool(names))
        intent = intent.model_copy(update=names | ({"literals": literals} if names else {}))
        if "like" in given:
            like = Utterance(check_text(given["like"], "like", MAX_QUERY))
            intent = _feeling_like(intent, self._reader.read([like])[0].label)
        elif not intent.is_pasted and not any(map(given.get, ("feeling", "arc", "topic"))):
            intent = self._query_reader.refine(query, intent)
        return intent.model_copy(update=_explicit_fields(given))

    def _take_names(self, query: str) -> tuple[str, dict[str, str]]:
        """Cut out a query's project, client and file, as filters. An unknown name stays in it."""
        taken = {}
        if projects := projects_in(query):
            known = KnownProjects(self._persona().projects)
            stored = [one for one in projects if known.canonical(one.name) in known.stored]
            taken = {"project": stored[0]} if stored else {}
        client = client_in(query)
        file = file_in(query)
        if client or file:
            has = known_names(self._store.reads, client and client.name, file and file.name)
            taken |= {k: one for k, one in (("client", client), ("file", file)) if one and has[k]}
        for _, (start, end) in taken.values():
            query = query[:start] + " " * (end - start) + query[end:]
        return query, {kind: mention.name for kind, mention in taken.items()}

    def hits(
        self,
        view: View,
        intent: Intent,
        limit: int,
        min_score: float | None,
        *,
        cold: bool,
        boundaries: bool,
    ) -> list[Hit]:
        """Search, and note the best hit as recalled, which keeps it hot."""
        limit = check_count(limit, "limit", 1, MAX_HITS)
        min_score = None if min_score is None else check_number(min_score, "min_score")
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
        if hits and hits[0].fits:
            self._store.note_recall(hits[0].scenario_id, min(view.now, datetime.now(UTC)))
        return hits


def _feeling_like(intent: Intent, label: str) -> Intent:
    arc = (("calm" if label == "neutral" else label,),)
    return intent.model_copy(update={"arc": arc, "like_now": False})


def _feelings(words: str | Sequence[str], what: str) -> tuple[str, ...]:
    """Check a caller's feelings. Each is a label, or any listed word for one, such as "furious"."""
    listed = [words] if isinstance(words, str) else words
    if not isinstance(listed, Sequence) or len(listed) > len(FEELINGS):
        raise InvalidInputError(f"{what} must be a feeling or a short list of them.")
    labels = []
    for word in listed:
        name = check_name(word, what).strip().lower()
        found = [] if name in FEELINGS else find_phrases(name)
        labels.append(found[0].feeling if found else name.replace("neutral", "calm"))
    return tuple(check_choice(label, what, FEELINGS) for label in labels)


def _explicit_fields(given: Mapping[str, Any]) -> dict[str, Any]:
    """Check the parts of a query that were given outright, and return the fields that they set."""
    fields: dict[str, Any] = {"strict": ()}
    feeling, arc, since, until = map(given.get, ("feeling", "arc", "since", "until"))
    if feeling and arc:
        raise InvalidInputError("Give a feeling or an arc, not both.")
    if since and until and since >= until:
        raise InvalidInputError("since must come before until.")
    if "topic" in given:
        fields |= {"topic": given["topic"], "literals": literals_in(str(given["topic"]))}
    if feeling or arc:
        stages = [(name,) for name in _feelings(arc or (), "arc")]
        fields["arc"] = tuple(stages or [_feelings(feeling or (), "feeling")])
        fields |= {"certainty": 1.0, "like_now": False, "feeling_words": ""}
    if given.get("avoid"):
        fields["avoid"] = _feelings(given["avoid"], "avoid")
    if "solved" in given:
        fields |= {"solved": bool(given["solved"]), "strict": ("solved",)}
    if since or until:
        fields |= {"since": since, "until": until, "strict": (*fields["strict"], "window")}
    if "order" in given:
        fields["order"] = check_choice(given["order"], "order", ORDERS)
    fields |= {name: check_name(given[name], f"The {name}") for name in _NAMES if name in given}
    if exclude := given.get("exclude"):
        ids = [exclude] if isinstance(exclude, str) else exclude
        if not isinstance(ids, Collection) or len(ids) > MAX_HITS:
            raise InvalidInputError(f"exclude must be a list of at most {MAX_HITS} ids.")
        fields["exclude"] = tuple(check_name(one, "A scenario id") for one in ids)
    return fields
