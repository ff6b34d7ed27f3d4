"""One lesson, as its teachings make it: its text, scope and weight, and what replaces it."""

import math
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from functools import cached_property, lru_cache

from affectgraph.model.lessons import Lesson
from affectgraph.model.recall import Evidence
from affectgraph.model.scenarios import in_project
from affectgraph.model.teachings import LEAST_CHANCE, Teaching
from affectgraph.understand import stance
from affectgraph.understand.cues import sensitivity_of
from affectgraph.understand.wording import speaks_of_oneself, tells_own_state, tidy, vagueness

HALF_LIFE_DAYS, _LASTING_SHARE = 90, 0.4
_SURE, _MODELS_SHARE = 0.6, 0.3


@lru_cache(maxsize=20_000)
def parsed(text: str, kind: str) -> tuple[stance.Stance, frozenset[str]]:
    """Its stance and its telling words. A book is folded anew whenever a teaching is added."""
    return stance.stance_of(text, rule=kind == "rule"), stance.content(text)


def plainness(teaching: Teaching) -> float:
    """Score how well a teaching would represent its lesson."""
    if teaching.by == "model":
        return 0
    return 9 * (teaching.by == "call") + math.sqrt(teaching.chance * teaching.clarity) * math.pow(
        0.75, vagueness(teaching.text)
    )


class Entry:
    """One lesson. Its `face` is a clear and typical teaching, and its `rivals` say otherwise."""

    def __init__(self, face: Teaching, teachings: Sequence[Teaching] = ()) -> None:
        self.face, self.teachings = face, list(teachings or [face])
        self.stance, self.words = parsed(face.text, face.kind)
        self.rivals: list[Entry] = []
        self.briefed_at: datetime | None = None

    @cached_property
    def text(self) -> str:
        return self.face.text if self.face.is_outright else tidy(self.face.text)

    @cached_property
    def projects(self) -> set[str | None]:
        return {teaching.project for teaching in self.vouched}

    @cached_property
    def by_model(self) -> bool:
        return self.face.by == "model"

    @cached_property
    def vouched(self) -> list[Teaching]:
        """Once the user has said it, what a model adds does not widen or renew it."""
        return [t for t in self.teachings if (t.by == "model") == self.by_model]

    @cached_property
    def is_sure(self) -> bool:
        backed = len(self.vouched) < len(self.teachings)
        return self.face.by != "words" or backed or plainness(self.face) >= _SURE

    def known_by(self, now: datetime) -> bool:
        """A call of `teach` has no time of its own but the clock's, so it holds at any time."""
        return self.face.is_outright or self.teachings[0].at <= now

    @cached_property
    def project(self) -> str | None:
        """What was given in two projects is general."""
        return self.face.project if len(self.projects) == 1 else None

    @cached_property
    def strength(self) -> float:
        """About 1 for each conversation in which it was surely given, and more if that hurt."""
        each = defaultdict(list)
        for t in self.teachings:
            sure = max(0.0, t.chance - LEAST_CHANCE) / (1 - LEAST_CHANCE)
            each[t.scenario_id].append(sure * (1 + 0.3 * t.corrected + t.cost + (t.by == "call")))
        given = sum(max(shares) + 0.5 * (sum(shares) - max(shares)) for shares in each.values())
        clear = 1 if self.face.by != "words" else min(1.0, 0.25 + plainness(self.face))
        return _MODELS_SHARE if self.by_model else float(given * clear)

    def weight(self, now: datetime) -> float:
        days = max(0.0, (now - self.teachings[-1].at).total_seconds() / 86_400)
        fades = self.face.kind == "rule" and self.face.by != "call"
        kept = _LASTING_SHARE + (1 - _LASTING_SHARE) * 0.5 ** (fades * days / HALF_LIFE_DAYS)
        in_passing = self.face.kind == "fact" and self.face.by == "words"  # it cost them little
        return float(self.strength * kept * (0.5 if in_passing else 1))

    def opposes(self, other: "Entry") -> bool:
        if stance.hold_apart(self.stance, other.stance):
            return False
        return stance.picks_otherwise(self.stance, other.stance) or stance.contradicts(
            self.stance, other.stance
        )

    def _last_word(self, project: str | None) -> tuple[bool, bool, datetime]:
        """The user outranks a model. What was said in a project, or in none, outranks the rest."""
        return max((not self.by_model, in_project(t.project, project), t.at) for t in self.vouched)

    def yields_to(self, rival: "Entry", project: str | None) -> bool:
        in_force = in_project(rival.project, project)
        return in_force and rival._last_word(project) > self._last_word(project)

    def is_replaced(self, project: str | None) -> bool:
        return any(self.yields_to(rival, project) for rival in self.rivals)

    @cached_property
    def _lesson(self) -> Lesson:
        face, given = self.face, self.teachings
        about_them = (speaks_of_oneself if face.kind == "fact" else tells_own_state)(face.text)
        private = (
            self.stance.picks.keys() & {"name", "home", "job", "age"}
            or sensitivity_of(face.text) != "low"
        )
        return Lesson(
            id=given[0].id,
            text=self.text,
            kind=face.kind,
            project=self.project,
            evidence=[
                Evidence(
                    scenario_id=t.scenario_id,
                    event_id=t.event_id,
                    at=t.at,
                    role="user",
                    quote=t.text,
                )
                for t in {(t.scenario_id, t.event_id): t for t in given}.values()
                if t.scenario_id
            ],
            weight=0,
            conversations=len({t.scenario_id for t in given} - {None}),
            corrections=len({t.event_id for t in given if t.corrected}),
            first_at=given[0].at,
            last_at=given[-1].at,
            personal=bool(face.subject not in ("", "project") or about_them or private),
            taught=face.by == "call",
            by_model=self.by_model,
            briefed_at=self.briefed_at,
            replaces=[
                rival.text
                for rival in self.rivals
                if not rival.by_model and any(rival.yields_to(self, p) for p in rival.projects)
            ],
        )

    def lesson(self, now: datetime) -> Lesson:
        return self._lesson.model_copy(update={"weight": round(self.weight(now), 3)})
