"""A query's words and a caller's explicit arguments, as one intent."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from affectgraph.errors import InvalidInputError
from affectgraph.model.limits import check_choice, check_name
from affectgraph.model.recall import FEELINGS, ORDERS, Intent
from affectgraph.reading.phrases import find_phrases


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
    """Each part that is given replaces what the query's words say about it."""

    topic: str | None = None
    feeling: str | Sequence[str] | None = None
    arc: Sequence[str] | None = None
    avoid: str | Sequence[str] | None = None
    solved: bool | None = None
    since: datetime | None = None
    until: datetime | None = None
    order: str | None = None
    domain: str | None = None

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
        if self.domain is not None:
            changes["domain"] = check_name(self.domain, "The domain")
        return intent.model_copy(update=changes | {"strict": tuple(strict)})
