"""Which strategies a state calls for. Recovery changes behaviour; it is never an apology."""

from affectgraph.model.results import State, Strategy
from affectgraph.model.signals import Rules


def strategies(rules: Rules, state: State) -> list[Strategy]:
    """In order of precedence. Where two conflict, the later one gives way."""
    found = []
    distrusted = state.trust < rules.low_trust
    if distrusted:
        found.append(
            Strategy(
                name="acknowledge_limitation",
                reason=f"trust is {state.trust:.2f}, under {rules.low_trust:g}",
                actions=[
                    "Say plainly what has not worked, and change approach.",
                    "Take the conservative route.",
                    "Follow up to check that the result holds.",
                ],
            )
        )
    if state.patience < rules.low_patience:
        skip = ["Skip needless confirmation, but never one that guards a destructive step."]
        found.append(
            Strategy(
                name="shorten_response",
                reason=f"patience is {state.patience:.2f}, under {rules.low_patience:g}",
                actions=["Answer directly, within 100 words.", *([] if distrusted else skip)],
            )
        )
    if state.satisfaction < rules.low_satisfaction and state.falling:
        low = rules.low_satisfaction
        found.append(
            Strategy(
                name="repair_outcome",
                reason=f"satisfaction is {state.satisfaction:.2f}, under {low:g} and falling",
                actions=[
                    "Stop and restate the goal in one sentence.",
                    "Promise less, and deliver one result that you have checked.",
                ],
            )
        )
    return found
