"""Follow a scenario's topics: where each begins, its title, its trouble and how it ends."""

from collections.abc import Sequence
from pathlib import PurePath

from affectgraph.affect.step import Step
from affectgraph.model.annotations import Attempt, Reply
from affectgraph.model.events import Gap
from affectgraph.model.scenarios import (
    BLOCKED,
    FAILED,
    SUCCEEDED,
    Ending,
    Streaks,
    cost_after,
    pack,
    unpack,
)
from affectgraph.model.text import generic_terms, quote, terms, words_of
from affectgraph.model.topics import (
    Fix,
    StoredTopic,
    Trouble,
)

_KEYWORDS = 120
_LAST_WORDS = 40
_LEAST_TITLE = 1.5  # a greeting is the start of the topic that follows it
_GOOD_TITLE = 4.0  # it says what the work was, and later remarks do not replace it
_NAMING_TURNS = 3
_OPENING_WORDS = 100
_LATER_WORDS = 200


def begin_if_new(step: Step) -> None:
    """Start a topic at this message if it is about something else. The last keeps its ending."""
    reading = step.event.reading
    both_titled = min(step.topic.title_worth, step.annotation.title.worth) >= _LEAST_TITLE
    if not (reading and reading.does("new_topic") and both_titled):
        return
    streaks = step.scenario.streaks
    if streaks.upset and streaks.claimed and not streaks.heated:  # no complaint came
        _close_trouble(step)
        step.finished = _with_gap_and_fix(step.topic.model_copy(update={"ending": "resolved"}))
    begin(step)


def begin_if_project_changed(step: Step) -> None:
    """Start a topic at this turn if the conversation has moved to another project."""
    project = step.event.project
    if project is None or "project" in step.scenario.fixed:
        return
    elsewhere = None if project == step.scenario.project else project
    if elsewhere != step.topic.project:
        if step.topic.first < step.event.position:
            begin(step)
        step.change_topic(project=elsewhere)


def begin(step: Step) -> None:
    """Start the next topic, and reset the streaks that belong to the last."""
    old = step.topic
    resolved = (step.finished or old).ending == "resolved"
    step.begin_topic(
        longest_before=max(old.longest_before, old.turns),
        resolved_before=old.resolved_before or resolved,
    )
    kept = {"replied", "just_stopped", "parted", "concern", "crisis"}
    step.change(streaks=Streaks(**step.scenario.streaks.model_dump(include=kept)))


def update(step: Step, vector: bytes) -> None:
    """Bring the topic, and with it the scenario's title and ending, up to date with the event."""
    scenario = step.scenario
    _update_title(step)
    if step.event.role == "user":
        _add_message(step, vector)
    if vector:
        step.change_topic(gist=gist_after(step.topic.gist, step.topic.turns, vector))
    _gather_words(step)
    _track_trouble(step)
    _track_attempt(step)
    if not scenario.streaks.upset or scenario.state in SUCCEEDED:
        _close_trouble(step)
    for emotion in step.emotions:
        step.change_topic(cost=cost_after(step.topic.cost, emotion))
        if emotion.whose == "user" and abs(emotion.valence) > step.topic.felt:
            step.change_topic(feeling=emotion.label, felt=abs(emotion.valence))
    set_ending(step, ending(scenario.state, scenario.streaks))
    topic = step.topic
    leads = topic.turns > topic.longest_before
    may_name = topic.title and topic.project is None and "title" not in scenario.fixed
    if may_name and (leads or not scenario.title):
        step.change(title=topic.title)


def set_ending(step: Step, ended: Ending) -> None:
    """Set how the topic has ended so far, with its gap, its fix and the scenario's ending."""
    step.change_topic(ending=ended)
    step.topic = _with_gap_and_fix(step.topic)
    if "ending" not in step.scenario.corrected:
        overcame = ended == "smooth" and step.topic.resolved_before
        step.change(ending="resolved" if overcame else ended)


def ending(state: str, streaks: Streaks) -> Ending:
    """Judge how the work stands. After a complaint, the agent's word alone does not resolve it."""
    if state in SUCCEEDED:
        return "resolved" if streaks.ever_upset else "smooth"
    cut_off = streaks.just_stopped and not streaks.parted
    if state in FAILED | BLOCKED or streaks.failing or cut_off:
        return "unresolved"
    if streaks.midway:
        return "unresolved" if streaks.upset else "moved_on"
    if not streaks.upset:
        return "resolved" if streaks.ever_upset else "moved_on" if streaks.worried else "smooth"
    shown = streaks.checked or (streaks.worked_since_upset and not streaks.heated)
    if streaks.claimed and (shown or not (streaks.corrections or streaks.heated)):
        return "resolved"
    answered = streaks.worked_since_upset or (streaks.replied and not streaks.heated)
    return "moved_on" if answered else "unresolved"


def _update_title(step: Step) -> None:
    """Take the message's title if it beats the topic's by a margin, which grows with the turns."""
    topic = step.topic
    event = step.event
    weak = topic.title_worth < _GOOD_TITLE
    if event.kind != "message" or not (weak and (topic.turns or event.role == "user")):
        return
    if topic.turns > _NAMING_TURNS and topic.title_worth >= _LEAST_TITLE and event.role != "tool":
        return
    if topic.title and event.reading and event.reading.does("correction"):
        return
    found = step.annotation.title
    earlier_turns = topic.turns if event.role == "user" else topic.turns - 1
    to_beat = topic.title_worth + min(0.5 * earlier_turns, 1.5) + (0.25 if topic.title else 0)
    if found.worth > to_beat:
        step.change_topic(title=found.text, title_worth=found.worth)


def gist_after(gist: bytes, turns: int, new: bytes) -> bytes:
    """Return a topic's gist after another message or reply. It keeps more of the earlier ones."""
    return blended(gist, 4 * turns - 3, new, most=40)


def blended(vector: bytes, turns: int, new: bytes, most: int = 3) -> bytes:
    """Return a topic's vector after another message. The latest few count the most."""
    if not new or len(vector) != len(new):
        return new or vector
    old, latest = unpack(vector + new, len(new))
    return pack(old * min(max(turns, 1), most) ** 0.5 + latest)


def _add_message(step: Step, vector: bytes) -> None:
    """Add a user's message to the topic's turns, keywords and direction."""
    topic = step.topic
    words = _first_distinct(step.annotation.terms, _LAST_WORDS)
    step.change_topic(
        turns=topic.turns + 1,
        last_words=words,
        keywords=_first_distinct([*words, *topic.keywords], _KEYWORDS),
        vector=blended(topic.vector, topic.turns, vector),
        target=None,
    )


def _gather_words(step: Step) -> None:
    """Collect the words that a later topic finds this one by: its first ones, and the latest."""
    event = step.event
    found = step.annotation.terms
    reply = step.annotation.reply
    tool = step.annotation.tool
    if tool.changed_files:
        found = terms(PurePath(tool.changed_files[-1]).stem)
    elif event.role == "tool" and not tool.is_plan:
        found = found[:15] if tool.failed else []
    elif event.data.get("routine") and not (reply and reply.attempts):
        return
    if new := _first_distinct(list(filter(_is_telling, found)), 50 if event.role == "user" else 25):
        step.change_topic(words=telling_words([*step.topic.words.split(), *new]))


def _is_telling(word: str) -> bool:
    return len(word) > 1 and word not in generic_terms() and not word.isdigit()


def telling_words(found: Sequence[str]) -> str:
    """Join a topic's first and latest telling words, each between spaces."""
    words = list(dict.fromkeys(filter(_is_telling, found)))
    return f" {' '.join(words[:_OPENING_WORDS] + words[_OPENING_WORDS:][-_LATER_WORDS:])} "


def _first_distinct(words: Sequence[str], most: int) -> tuple[str, ...]:
    return tuple(dict.fromkeys(words))[:most]


def _track_trouble(step: Step) -> None:
    """Open or deepen the topic's trouble. A new complaint drops the last attempt: it was no fix."""
    trouble = step.topic.trouble
    bad = [emotion for emotion in step.emotions if emotion.valence < 0]
    if not step.scenario.streaks.upset or (trouble and not bad):
        return
    if step.event.role == "user":
        bad = [emotion for emotion in bad if emotion.gap.type != "news"]
        said = step.speech.typed or quote(step.annotation.excerpt)
        gap = bad[0].gap if bad else Gap(type="trouble", expected="things to work", reality="")
        gap = gap.model_copy(update={"reality": said})
    elif bad:
        gap = min(bad, key=lambda emotion: emotion.valence).gap
    else:
        return
    pain = max((-emotion.valence for emotion in bad), default=0.2)
    old = trouble or Trouble(gap=gap)
    gap, event_id = (gap, step.event.id) if pain > old.worst else (old.gap, old.event_id)
    total = round(old.pain + pain, 3)
    trouble = Trouble(gap=gap, event_id=event_id, worst=max(pain, old.worst), pain=total)
    step.change_topic(trouble=trouble)


def _track_attempt(step: Step) -> None:
    """Keep the best attempt at a fix for the open trouble."""
    event = step.event
    topic = step.topic
    if step.annotation.tool.changed_files:
        step.change_topic(target=step.annotation.tool.changed_files[-1])
    if topic.trouble is None:
        return
    if event.role == "tool" or event.kind == "rejection":
        step.change_topic(trouble=_after_call(topic.trouble, step))
        return
    if event.role == "user" and step.scenario.streaks.upset and topic.trouble.attempt_worth == 1:
        untried = {"attempt": None, "attempt_worth": 0}
        step.change_topic(trouble=topic.trouble.model_copy(update=untried))
    if step.annotation.reply:
        best = _best_attempt(step.annotation.reply, topic.trouble.gap)
    else:
        best = step.annotation.attempt if step.scenario.state in SUCCEEDED else None
    if best and best.worth + (best.worth > 1) >= topic.trouble.attempt_worth:
        fix = Fix(text=best.text, event_id=event.id, target=topic.target or best.target)
        changes = {"attempt": fix, "attempt_worth": best.worth}
        step.change_topic(trouble=topic.trouble.model_copy(update=changes))


def _after_call(trouble: Trouble, step: Step) -> Trouble:
    """Track whether the attempt stood and was checked. One that the user refused was no fix."""
    tool = step.annotation.tool
    changes: dict[str, object] = {}
    if step.event.kind == "rejection" and not trouble.is_checked:
        changes = {"attempt": None, "attempt_worth": 0}
    elif tool.changed_files:
        changes = {"is_applied": True, "is_checked": False}
        if trouble.attempt and not trouble.attempt.target:
            changes["attempt"] = trouble.attempt.model_copy(update={"target": step.topic.target})
    elif tool.verifier:
        changes = {"is_checked": trouble.is_applied and not tool.failed}
    return trouble.model_copy(update=changes)


def _best_attempt(reply: Reply, gap: Gap) -> Attempt | None:
    """Pick the reply's likeliest fix. One that names neither trouble nor cause counts as advice."""
    about = words_of(gap.reality) - generic_terms()
    scored = []
    for attempt in reply.attempts:
        shared = min(2, len(about & attempt.words))
        on_it = attempt.worth > 1 and (shared or attempt.names_a_cause)
        scored.append(attempt._replace(worth=attempt.worth + shared if on_it else 1))
    return max(scored, key=lambda attempt: attempt.worth, default=None)


def _close_trouble(step: Step) -> None:
    """End the open trouble. Advice counts as the fix only if the user was glad of it."""
    trouble = step.topic.trouble
    if trouble is None:
        return
    reading = step.event.reading
    glad = reading and (reading.valence > 0.3 or reading.does("approval"))
    if trouble.attempt_worth == 1 and not glad:
        trouble = trouble.model_copy(update={"attempt": None})
    if glad or step.scenario.state in SUCCEEDED:
        trouble = trouble.model_copy(update={"is_checked": True})
    step.change_topic(trouble=None, overcome=_worse(trouble, step.topic.overcome))


def _worse(later: Trouble, earlier: Trouble | None) -> Trouble:
    return earlier if earlier and earlier.pain > later.pain else later


def _with_gap_and_fix(topic: StoredTopic) -> StoredTopic:
    """Set a topic's gap and fix from the trouble that is open, or else from its worst."""
    trouble = topic.trouble
    if trouble and (topic.ending != "resolved" or trouble.attempt_worth < 2):
        trouble = trouble.model_copy(update={"attempt": None})
    if trouble and topic.ending == "resolved":
        trouble = _worse(trouble, topic.overcome)
    shown = trouble or topic.overcome
    fix = shown and shown.attempt
    if shown and fix and shown.is_checked != fix.verified:
        fix = fix.model_copy(update={"verified": shown.is_checked})
    worst = {"gap": shown and shown.gap, "gap_event_id": shown and shown.event_id}
    return topic.model_copy(update={**worst, "fix": fix})
