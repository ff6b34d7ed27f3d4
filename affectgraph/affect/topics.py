"""Follow a scenario's topics, one event at a time: where each begins, and how it goes."""

from collections.abc import Sequence
from pathlib import PurePath

from affectgraph.affect.appraisal import ending
from affectgraph.affect.step import Step
from affectgraph.model.annotations import Attempt, Reply
from affectgraph.model.events import Gap, Prepared, Reading
from affectgraph.model.scenarios import SUCCEEDED, Streaks
from affectgraph.model.segments import pack, unpack
from affectgraph.model.terms import GENERIC, terms, words_of
from affectgraph.model.text import quote
from affectgraph.model.topics import Fix, StoredTopic, Trouble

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


def follow(step: Step, item: Prepared) -> None:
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


def _take_words(step: Step, item: Prepared) -> None:
    topic, words = step.topic, _latest(item.annotation.terms, _LAST_WORDS)
    step.change_topic(
        turns=topic.turns + 1,
        last_words=words,
        keywords=_latest([*words, *topic.keywords], _KEYWORDS),
        vector=blended(topic.vector, topic.turns, item.vector),
        target=None,
    )


def _gather_words(step: Step, item: Prepared) -> None:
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
