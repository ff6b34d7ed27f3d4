"""Note in a scenario's tally what a message shows of the user's standing."""

from affectgraph.affect.step import Step
from affectgraph.model.scenarios import Noted

_OPENING_MESSAGES, _MORE_THAN_THANKS = 2, 0.42


def note(step: Step) -> None:
    event, tally = step.event, step.scenario.tally
    if event.reading is None:
        return
    shown = set(step.speech.signs)
    if tally.user_messages > _OPENING_MESSAGES:
        shown.discard("came_back")
    valence = event.reading.valence
    has_come = valence > -0.1 and step.speech.delivery == "came"
    if valence > _MORE_THAN_THANKS or has_come:
        shown = shown - {"came_back", "promise_broken"} or {"content"}
    if shown:
        latest = tally.signs | dict.fromkeys(sorted(shown), Noted(event.at, event.position))
        step.change(tally=tally.model_copy(update={"signs": latest}))
        step.added["warnings"] += step.scenario.tally.warns - tally.warns
