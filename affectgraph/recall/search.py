"""Search for the scenarios that answer an intent, and for earlier cases of a problem."""

import math
from collections.abc import Collection, Mapping, Sequence

import numpy as np

from affectgraph.graph import activity, search
from affectgraph.graph.reads import View
from affectgraph.loaders.projects import KnownProjects, project_named
from affectgraph.model.recall import Hit, Intent
from affectgraph.model.results import Precedent
from affectgraph.model.scenarios import Array, unpack
from affectgraph.model.text import generic_terms, quote, terms, words_of
from affectgraph.recall.boundaries import within_boundaries
from affectgraph.recall.candidates import Candidates, Walked, fetch, walk
from affectgraph.recall.explain import explain
from affectgraph.recall.fixes import Found, applied_fixes
from affectgraph.recall.literal import Occurrence, occurrences
from affectgraph.recall.ranking import Ranked, Ranking, Scorer
from affectgraph.understand.literals import is_number
from affectgraph.understand.protocols import Encoder, check_encoder, encode_query

# A best hot hit with less confidence than this sends the search to the cold scenarios too.
_FITS = 0.5
_WALK_STARTS = 10
_SPARE_HITS = 10  # to take the place of those that a boundary hides
_LITERAL = 0.95
_NOT_LITERAL = 0.3  # of its score, for a hit that lacks the words of a paste
_READ_FOR_A_FIX = 8
_SAME_PROBLEM = 0.45
_BEYOND_DOUBT = 0.7
_FIX_BONUS = 0.1
_PAINFUL = 0.5
_MOST_WORDS = 30
_MOST_CHARACTERS = 1500


def is_within(project: str | None, scope: Collection[str] | None) -> bool:
    """Return whether a project is in a scope, as `Search.scope` gives it."""
    return scope is None or (project or "") in scope


class Search:
    """Finds and ranks the scenarios that fit an intent. With `edges` off, it follows none.

    With `shared`, one project's scenarios may go into another's prompt.
    """

    def __init__(self, encoder: Encoder, *, shared: bool = False) -> None:
        self._encoder = encoder
        self._shared = shared
        self.scorer = Scorer()
        self.edges = True

    def scope(self, view: View, project: str | None) -> list[str] | None:
        """List the projects whose scenarios may go into a prompt of this one. None allows all.

        Those of no project, listed as "", may go anywhere.
        """
        known = KnownProjects(view.persona.projects)
        return None if self._shared else ["", *known.names_of(project)]

    def vector(self, view: View, topic: str) -> Array | None:
        """Encode a topic as a unit vector. Return None if there is nothing to compare."""
        check_encoder(view.persona, self._encoder)
        if not topic or not view.persona.width:
            return None
        vector = encode_query(self._encoder, topic)
        check_encoder(view.persona, self._encoder, len(vector))
        length = float(np.linalg.norm(vector))
        return vector / length if length else None

    def precedents(
        self,
        view: View,
        text: str,
        typed: str,
        exclude: str | None,
        scope: list[str] | None,
        *,
        unasked: bool = False,
    ) -> dict[Precedent, bool]:
        """Find the problem by all the words of `text`, and by the meaning of its `typed` part."""
        vector = self.vector(view, typed)
        return (
            {}
            if vector is None
            else same_problems(view, text, vector, exclude, scope, unasked=unasked)
        )

    def hits(
        self,
        view: View,
        intent: Intent,
        limit: int,
        min_score: float | None,
        leave_out: Collection[str] = (),
        *,
        cold: bool = False,
    ) -> list[Hit]:
        """Return the best hits. Cold scenarios count if `cold` is set, or if no hot one fits."""
        persona = view.persona
        if not (persona.segments or persona.cold):
            return []
        known = KnownProjects(persona.projects)
        names = known.names_of(known.resolve(project_named(intent.project or None)))
        exclude = tuple({*leave_out, *intent.exclude})
        intent = intent.model_copy(
            update={"within": tuple(names) or intent.within, "exclude": exclude}
        )
        most = limit + _SPARE_HITS if persona.boundaries else limit
        vector = self.vector(view, intent.topic)
        seeks_fix = intent.shows == "fix"
        most = max(most, _READ_FOR_A_FIX) if seeks_fix else most
        ranked = [] if cold and persona.cold else self._rank(view, intent, vector, most, cold=False)
        if persona.cold and not (ranked and ranked[0].score >= max(min_score or 0, _FITS)):
            ranked = self._rank(view, intent, vector, most, cold=True)
        quoted = occurrences(view, intent.literals) if intent.literals else {}
        if quoted or (intent.is_pasted and intent.literals):
            ranked = self._literal_first(view, intent, vector, ranked, quoted)[:most]
        fixes = {}
        if seeks_fix and intent.topic:
            read = ranked[:_READ_FOR_A_FIX]
            turns = activity.turns(view.reads, [one.scenario_id for one in read])
            fixes = applied_fixes(dict(turns), intent.topic, read)
        ranked = _fixed_first(ranked, fixes)
        kept = [
            one for one in ranked if (one.fits if min_score is None else one.score >= min_score)
        ]
        shown = {name: one.evidence for name, one in quoted.items()}
        hits = explain(view.reads, kept, intent, shown, fixes)
        hits = [hit for hit in hits if is_within(hit.project, intent.within)]
        return within_boundaries(view, hits)[:limit]

    def _literal_first(
        self,
        view: View,
        intent: Intent,
        vector: Array | None,
        ranked: list[Ranked],
        quoted: Mapping[str, Occurrence],
    ) -> list[Ranked]:
        """Put the scenarios that hold the literals first. A paste seldom means any other."""
        found = (
            fetch(view, intent, vector, len(quoted), cold=False, ids=list(quoted)) if quoted else []
        )
        first = []
        if found:
            candidates = Candidates(found, intent, vector, view.persona.segments)
            holding = Ranking(candidates, intent, Walked(), self.scorer).best(len(found))
            holding.sort(key=lambda one: -quoted[one.scenario_id].length)
            for place, one in enumerate(holding):
                sure = _LITERAL if intent.is_pasted or len(holding) == 1 else _LITERAL / (place + 1)
                positions = [quoted[one.scenario_id].position]
                first.append(one._replace(score=sure, fits=True, positions=positions))
        share = 0 if is_number(intent.topic) else _NOT_LITERAL if intent.is_pasted else 1
        most = first[-1].score if first else 1
        others = (one for one in ranked if one.scenario_id not in quoted)
        return first + [
            one._replace(score=min(most, share * one.score), fits=one.fits and share == 1)
            for one in others
        ]

    def _rank(
        self, view: View, intent: Intent, vector: Array | None, limit: int, *, cold: bool
    ) -> list[Ranked]:
        """Rank the candidates, then rank again with the arcs and edges of the best of them."""
        found = fetch(view, intent, vector, limit, cold=cold)
        if not found:
            return []
        candidates = Candidates(found, intent, vector, view.persona.segments)
        ranking = Ranking(candidates, intent, Walked(), self.scorer)
        best = [ranking.ids[place] for place in ranking.order]
        walked = walk(view.reads, intent, best, _WALK_STARTS, edges=self.edges)
        if reached := sorted({path.end for path in walked.paths} - {*best, *intent.exclude}):
            found += fetch(view, intent, vector, limit, cold=True, ids=reached)
            candidates = Candidates(found, intent, vector, view.persona.segments)
        if walked.arcs or walked.paths:
            ranking = Ranking(candidates, intent, walked, self.scorer)
        return ranking.best(limit)


def _fixed_first(ranked: list[Ranked], fixes: Mapping[str, Found | None]) -> list[Ranked]:
    """Put the scenarios in which a fix was found first, the best fitting ahead, each at its fix."""
    found = {name: one for name, one in fixes.items() if one}
    ordered = sorted(
        ranked, key=lambda r: -found[r.scenario_id].score if r.scenario_id in found else 0
    )
    result: list[Ranked] = []
    for one, in_its_place in zip(ordered, ranked, strict=True):
        if fix := found.get(one.scenario_id):
            one = one._replace(positions=[fix.event.position], fits=True)
        result.append(one._replace(score=max(in_its_place.score, fix.score if fix else 0)))
    return result


def same_problems(
    view: View,
    text: str,
    vector: Array,
    exclude: str | None,
    projects: Sequence[str] | None,
    *,
    unasked: bool = False,
) -> dict[Precedent, bool]:
    """Find earlier cases of a problem, the likeliest first, each with whether it went well.

    Unless `projects` is None, they come from those alone. With `unasked`, a case that was not
    resolved by a fix has little to offer, and must be beyond doubt. Nor do two words, such as "add
    a flag", then name a problem.
    """
    text = text[:_MOST_CHARACTERS]
    telling = words_of(text) - generic_terms()
    words = [w for w in dict.fromkeys(terms(text)) if w in telling and not w.isdigit()][
        :_MOST_WORDS
    ]
    if len(words) < (3 if unasked else 2) or not view.persona.segments:
        return {}
    topics, total, holding = search.troubles(view, words, vector.tolist(), exclude, projects)
    rarity = [math.log((total + 20) / (count + 1)) for count in holding]

    def likeness(topic: search.TroubledTopic) -> float:
        """Rate a topic. A long one has many words, so its title, trouble and fix count again."""
        core = words_of(f"{topic.title} {topic.gap.reality} {topic.fix.text if topic.fix else ''}")
        in_core = [place for place, word in enumerate(words) if word in core]
        shares = [sum(rarity[i] for i in own) / sum(rarity) for own in (topic.shared, in_core)]
        alike = unpack(topic.vector, len(vector))[0] @ vector if topic.vector else shares[0]
        return (sum(shares) + float(alike)) / 3 if len(in_core) > 1 else 0

    def is_same(topic: search.TroubledTopic) -> bool:
        is_fixed = topic.fix and topic.ending == "resolved"
        return likeness(topic) >= (_BEYOND_DOUBT if unasked and not is_fixed else _SAME_PROBLEM)

    same = list(filter(is_same, topics))
    same.sort(key=lambda topic: likeness(topic) + (_FIX_BONUS if topic.fix else 0), reverse=True)
    return {
        Precedent(
            scenario_id=topic.scenario_id,
            title=topic.title or topic.scenario_id,
            at=topic.at,
            ending=topic.ending,
            trouble=topic.gap.reality,
            ended_by=topic.fix and quote(topic.fix.text, 200),
            verified=topic.fix and topic.fix.verified,
        ): topic.ending == "resolved" and topic.pain < _PAINFUL
        for topic in same
        if topic.fix or topic.ending == "unresolved" or topic.pain >= _PAINFUL
    }
