"""Note the turns and files that people later ask for: the swearing, the praise, a false claim."""

from affectgraph.affect.step import Step
from affectgraph.model.scenarios import Highlight, Streaks

_MOST_FILES = 200


def note(step: Step, before: Streaks) -> None:
    """Count what this turn of the user's shows, and keep the position of the strongest of each."""
    event, reading = step.event, step.event.reading
    if reading is None:
        return
    speech = step.speech
    corrects = reading.does("correction")
    pain = max(0.0, -reading.valence)
    denies_a_claim = corrects and before.claimed and (speech.reports_failure or speech.is_negated)
    shown: dict[Highlight, float] = {
        "swearing": speech.swearing and speech.swearing + pain,
        "shouting": pain > 0.3 and speech.shouts and pain,
        "praise": reading.valence > 0.3 and reading.about_agent >= 0.5 and reading.valence,
        "false_claim": denies_a_claim and 0.2 + pain + 2 * speech.reports_failure,
        "repetition": corrects and (before.corrections > 1) + 2 * speech.repeats_itself,
    }
    highlights = dict(step.scenario.tally.highlights)
    for name, strength in shown.items():
        if strength:
            count, best, position = highlights.get(name, (0, 0.0, 0))
            better = (round(strength, 2), event.position) if strength > best else (best, position)
            highlights[name] = (count + 1, *better)
    step.change(tally=step.scenario.tally.model_copy(update={"highlights": highlights}))


def note_files(step: Step) -> None:
    files = tuple(dict.fromkeys([*step.scenario.files, *step.annotation.files]))
    step.change(files=files[-_MOST_FILES:])
