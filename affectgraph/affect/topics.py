"""Follow a scenario's topics, and link each to the earlier topic that it continues.

A logistic model weighs what the two share. `training/train_threads.py` learns its weights.
"""

import math
import re
from collections import Counter
from collections.abc import Sequence
from datetime import timedelta
from pathlib import PurePath

from affectgraph.affect import thread_weights
from affectgraph.affect.appraisal import ending
from affectgraph.affect.conversation import Features, chance
from affectgraph.affect.step import Step
from affectgraph.model.events import AnnotatedEvent, Attempt, Edge, Gap, Reading, Reply
from affectgraph.model.scenarios import SUCCEEDED, StoredScenario, Streaks, pack, unpack
from affectgraph.model.text import GENERIC, quote, terms, words_of
from affectgraph.model.topics import Earlier, EarlierTopics, Fix, StoredTopic, Trouble

# Follow a scenario's topics, one event at a time: where each begins, and how it goes.

_KEYWORDS, _LAST_WORDS = 120, 40
_LEAST_TITLE = 1.5  # a greeting is the start of the topic that follows it
_GOOD_TITLE = 4.0  # it says what the work was, and later remarks do not replace it
_NAMING_TURNS = 3
_OPENING_WORDS, _LATER_WORDS = 100, 200


def begin_if_new(step: Step, reading: Reading) -> None:
    """Start a topic at this message if it is about something else. The last keeps its ending."""
    old = step.topic
    streaks = step.scenario.streaks
    if not reading.does("new_topic"):
        return
    if min(old.title_worth, step.annotation.title.worth) < _LEAST_TITLE:
        return
    if streaks.upset and streaks.claimed and not streaks.heated:  # no complaint came
        _close_trouble(step)
        step.finished = _summed_up(step.topic.model_copy(update={"ending": "resolved"}))
    _begin(step)


def follow_project(step: Step) -> None:
    """Start a topic at this turn if the conversation has moved to another project."""
    scenario, project = step.scenario, step.event.project
    if project is None or "project" in scenario.fixed:
        return
    elsewhere = None if project == scenario.project else project
    if elsewhere != step.topic.project:
        if step.topic.first < step.event.position:
            _begin(step)
        step.change_topic(project=elsewhere)


def _begin(step: Step) -> None:
    old, streaks = step.topic, step.scenario.streaks
    resolved = (step.finished or old).ending == "resolved"
    step.begin_topic(
        longest_before=max(old.longest_before, old.turns),
        resolved_before=old.resolved_before or resolved,
    )
    kept = {"replied", "just_stopped", "parted", "concern", "crisis"}
    step.change(streaks=Streaks(**streaks.model_dump(include=kept)))


def follow(step: Step, item: AnnotatedEvent) -> None:
    """Bring the topic, and with it the scenario's title and ending, up to date with the event."""
    event, scenario = step.event, step.scenario
    _name(step)
    if event.role == "user":
        _take_words(step, item)
    _gather_words(step, item)
    _note_trouble(step)
    _note_attempt(step)
    if not scenario.streaks.upset or scenario.state in SUCCEEDED:
        _close_trouble(step)
    if step.emotions:
        step.change_topic(last_emotion=scenario.last_emotion)
    for emotion in step.emotions:
        if emotion.whose == "user" and abs(emotion.valence) > step.topic.felt:
            step.change_topic(feeling=emotion.label, felt=abs(emotion.valence))
    step.change_topic(ending=ending(scenario.state, scenario.streaks))
    step.topic = topic = _summed_up(step.topic)
    if "ending" not in scenario.corrected:
        overcame = topic.ending == "smooth" and topic.resolved_before
        step.change(ending="resolved" if overcame else topic.ending)
    # A scenario of format 1 has turns from before its first topic, and a title from those.
    earlier = topic.longest_before if topic.number else scenario.tally.user_messages - topic.turns
    leads = topic.turns > earlier
    may_name = topic.title and topic.project is None and "title" not in scenario.fixed
    if may_name and (leads or not scenario.title):
        step.change(title=topic.title)


def _name(step: Step) -> None:
    topic, event = step.topic, step.event
    weak = topic.title_worth < _GOOD_TITLE
    if event.kind != "message" or not (weak and (topic.turns or event.role == "user")):
        return
    if topic.turns > _NAMING_TURNS and topic.title_worth >= _LEAST_TITLE and event.role != "tool":
        return
    if topic.title and event.reading and event.reading.does("correction"):
        return
    found = step.annotation.title
    late = 0.5 * (topic.turns - (event.role != "user"))
    if found.worth > topic.title_worth + min(late, 1.5) + 0.25 * bool(topic.title):
        step.change_topic(title=found.text, title_worth=found.worth)


def blended(vector: bytes, turns: int, new: bytes) -> bytes:
    """A topic's direction after another message. The latest few count the most."""
    if not new or len(vector) != len(new):
        return new or vector
    old, latest = unpack(vector + new, len(new))
    return pack(old * min(turns, 3) ** 0.5 + latest)


def _take_words(step: Step, item: AnnotatedEvent) -> None:
    topic, words = step.topic, _latest(item.annotation.terms, _LAST_WORDS)
    step.change_topic(
        turns=topic.turns + 1,
        last_words=words,
        keywords=_latest([*words, *topic.keywords], _KEYWORDS),
        vector=blended(topic.vector, topic.turns, item.vector),
        target=None,
    )


def _gather_words(step: Step, item: AnnotatedEvent) -> None:
    """The words of its opening are kept, and the latest of the rest."""
    event, found = step.event, item.annotation.terms
    if event.role == "tool":
        changed = step.annotation.tool.changed_file
        found = terms(PurePath(changed).stem) if changed else found[:15] * event.is_error
    elif event.data.get("routine") and not (step.reply and step.reply.attempts):
        return
    telling = (w for w in found if len(w) > 1 and w not in GENERIC and not w.isdigit())
    new = _latest(list(telling), 50 if event.role == "user" else 25)
    if new:
        words = list(dict.fromkeys([*step.topic.words.split(), *new]))
        kept = words[:_OPENING_WORDS] + words[_OPENING_WORDS:][-_LATER_WORDS:]
        step.change_topic(words=f" {' '.join(kept)} ")


def _latest(words: Sequence[str], most: int) -> tuple[str, ...]:
    return tuple(dict.fromkeys(words))[:most]


def _note_trouble(step: Step) -> None:
    """A new complaint shows that the attempt before it was no fix."""
    event, trouble = step.event, step.topic.trouble
    bad = [(-m.valence, m.gap) for m in step.emotions if m.valence < 0]
    if not step.scenario.streaks.upset or (trouble and not bad):
        return
    if event.role == "user":
        bad = [entry for entry in bad if entry[1].type != "news"]
        said = step.speech.typed or quote(step.annotation.excerpt)
        first = bad[0][1] if bad else Gap(type="trouble", expected="things to work", reality="")
        bad = [(max((p for p, _ in bad), default=0.2), first.model_copy(update={"reality": said}))]
    if bad:
        pain, gap = max(bad, key=lambda entry: entry[0])
        trouble = trouble or Trouble(gap=gap)
        gap = gap if pain > trouble.worst else trouble.gap
        worst, pain = max(pain, trouble.worst), round(trouble.pain + pain, 3)
        step.change_topic(trouble=Trouble(gap=gap, worst=worst, pain=pain))


def _note_attempt(step: Step) -> None:
    event, topic = step.event, step.topic
    if event.role == "tool":
        step.change_topic(target=step.annotation.tool.changed_file or topic.target)
    if topic.trouble is None:
        return
    if event.role == "user" and step.scenario.streaks.upset and topic.trouble.attempt_worth == 1:
        untried = {"attempt": None, "attempt_worth": 0}
        step.change_topic(trouble=topic.trouble.model_copy(update=untried))
    if step.reply:
        best = _best_attempt(step.reply, topic.trouble.gap)
    else:
        best = step.annotation.attempt if step.scenario.state in SUCCEEDED else None
    if best and best.worth + (best.worth > 1) >= topic.trouble.attempt_worth:
        fix = Fix(text=best.text, event_id=event.id, target=topic.target or best.target)
        changes = {"attempt": fix, "attempt_worth": best.worth}
        step.change_topic(trouble=topic.trouble.model_copy(update=changes))


def _best_attempt(reply: Reply, gap: Gap) -> Attempt | None:
    """Pick the reply's likeliest fix. One that names neither trouble nor cause counts as advice."""
    about = words_of(gap.reality) - GENERIC
    scored = []
    for attempt in reply.attempts:
        shared = min(2, len(about & attempt.words))
        on_it = attempt.worth > 1 and (shared or attempt.names_a_cause)
        scored.append(attempt._replace(worth=attempt.worth + shared if on_it else 1))
    return max(scored, key=lambda attempt: attempt.worth, default=None)


def _close_trouble(step: Step) -> None:
    """Advice counts as the fix only if the user was glad of it."""
    trouble, event = step.topic.trouble, step.event
    if trouble is None:
        return
    glad = event.reading and (event.reading.valence > 0.3 or event.reading.does("approval"))
    if trouble.attempt_worth == 1 and not glad:
        trouble = trouble.model_copy(update={"attempt": None})
    step.change_topic(trouble=None, overcome=_worse(trouble, step.topic.overcome))


def _worse(later: Trouble, earlier: Trouble | None) -> Trouble:
    return earlier if earlier and earlier.pain > later.pain else later


def _summed_up(topic: StoredTopic) -> StoredTopic:
    """Its gap and fix are those of the trouble that is open, or else of its worst."""
    trouble = topic.trouble
    if trouble and (topic.ending != "resolved" or trouble.attempt_worth < 2):
        trouble = trouble.model_copy(update={"attempt": None})
    if trouble and topic.ending == "resolved":
        trouble = _worse(trouble, topic.overcome)
    shown = trouble or topic.overcome
    return topic.model_copy(update={"gap": shown and shown.gap, "fix": shown and shown.attempt})


# Decide which earlier topic a new one takes up, and make the Emotion Edges between scenarios.

LEAST_CHANCE = 0.22
MOST_WORDS = 60
_OPENING_TURNS = 3
_TRUNKS = (None, "main", "master", "develop", "HEAD")


def looks_back(step: Step) -> bool:
    """A topic looks for its forerunner at its first turns and its first reply, until it has one."""
    topic, event = step.topic, step.event
    if event.kind != "message" or topic.continues or not 0 < topic.turns <= _OPENING_TURNS:
        return False
    first_reply = step.reply and topic.turns == 1 and not event.data.get("routine")
    return len(topic.words.split()) > 1 and bool(event.role == "user" or first_reply)


def features(step: Step, found: EarlierTopics) -> list[Features]:
    """One for each earlier topic. A word counts for more the fewer of them have it."""
    topic, scenario = step.topic, step.scenario
    rarity = _rarity(topic.words.split()[:MOST_WORDS], found)
    alikes = [_cosine(topic.vector, earlier.vector) for earlier in found.topics]
    shares = [sum(map(rarity.__getitem__, e.shared)) / sum(rarity.values()) for e in found.topics]
    usual = (sum(alikes) + 3 * 0.15) / (len(alikes) + 3)  # in one project, all topics sound alike
    return [
        {
            "bias": 1.0,
            "alike": alike - usual,
            "share": share,
            "behind_best": max(shares) - share,
            "rare_words": math.log1p(sum(rarity[word] ** 2 for word in earlier.shared)),
            "just_before": (1 + earlier.between) ** -0.7,
            "hours": math.log1p(max(0.0, topic.started_at.timestamp() - earlier.ended_at) / 3600),
            "left_open": earlier.ending in ("unresolved", "moved_on"),
            "later_topic": topic.number > 0,
            "same_branch": scenario.branch == earlier.branch and earlier.branch not in _TRUNKS,
        }
        for earlier, alike, share in zip(found.topics, alikes, shares, strict=True)
    ]


def _cosine(first: bytes, second: bytes) -> float:
    if not first or len(first) != len(second):
        return 0.0
    one, other = unpack(first + second, len(first))
    return float(one @ other)


def _rarity(words: Sequence[str], found: EarlierTopics) -> dict[str, float]:
    """From 0 to 1. With few earlier topics, no word is known to be rare or common."""
    holding = Counter(dict(zip(words, found.holding, strict=True)))
    return {
        word: math.log((found.total + 6) / (holding[word] + 1)) / math.log(found.total + 6)
        for word in words
    }


def continuation(step: Step, found: EarlierTopics, text: str) -> Edge | None:
    """Return the edge from the most related earlier topic, if any is related enough.

    `text` only supplies the spelling of the words in the edge's reason.
    """
    chances = [chance(thread_weights.CONTINUES, seen) for seen in features(step, found)]
    if max(chances, default=0) < LEAST_CHANCE:
        return None
    earlier = found.topics[chances.index(max(chances))]
    felt = earlier.last_emotion
    calm = {"label": "neutral", "valence": 0, "arousal": 0.2, "gap_type": "none"}
    return Edge(
        source=earlier.scenario_id,
        target=step.scenario.id,
        relation="continues",
        weight=round(max(chances), 3),
        at=step.event.at,
        reason=_reason(step, earlier, found, text),
        source_topic=earlier.number,
        target_topic=step.topic.number,
        **(felt.model_dump(exclude={"id", "at"}) if felt else calm),
    )


def _reason(step: Step, earlier: Earlier, found: EarlierTopics, text: str) -> str:
    rarity = _rarity(step.topic.words.split()[:MOST_WORDS], found)
    said = f"{earlier.title} {step.topic.title} {text[:2000]}"
    spelt = {term: word for word in re.findall(r"[A-Za-z]+", said) for term in terms(word)[:1]}
    rarest = sorted(earlier.shared, key=lambda w: (w.isascii() and w not in spelt, -rarity[w], w))
    named = ", ".join(spelt.get(word, word) for word in rarest[:4])
    parts = [f"both speak of {named}" if named else "they are alike in meaning"]
    if step.scenario.branch == earlier.branch and earlier.branch not in _TRUNKS:
        parts.append(f"both are on the branch {earlier.branch}")
    if earlier.ending == "unresolved":
        parts.append("the earlier was left unresolved")
    return "; ".join(parts)


def transition(step: Step, last: StoredScenario | None) -> Edge | None:
    """The feeling that the scenario just before left behind, unless it was in another project."""
    scenario, at = step.scenario, step.event.at
    if last is None or last.last_emotion is None:
        return None
    elsewhere = scenario.project and last.project and scenario.project != last.project
    if elsewhere or last.last_at < at - timedelta(hours=step.rules.transition_hours):
        return None
    return Edge(
        source=last.id,
        target=scenario.id,
        relation="transition",
        weight=abs(last.last_emotion.valence),
        at=at,
        reason="it came next",
        **last.last_emotion.model_dump(exclude={"id", "at"}),
    )
