"""Choose the strategies that a low state calls for. They change behaviour; none is an apology."""

from affectgraph.model.results import State, Strategy
from affectgraph.model.signals import Rules


def strategies(rules: Rules, state: State) -> list[Strategy]:
    """List a state's strategies in order of precedence. Of two that conflict, the first wins."""
    found = []
    if state.trust < rules.low_trust:
        reason = f"trust is {state.trust:.2f}, under {rules.low_trust:g}"
        actions = [
            "Say plainly what has not worked, and change approach.",
            "Take the conservative route.",
            "Follow up to check that the result holds.",
        ]
        found.append(Strategy(name="acknowledge_limitation", reason=reason, actions=actions))
    if state.patience < rules.low_patience:
        reason = f"patience is {state.patience:.2f}, under {rules.low_patience:g}"
        actions = ["Answer directly, within 100 words."]
        if state.trust >= rules.low_trust:
            actions += ["Skip needless confirmation, but never one that guards a destructive step."]
        found.append(Strategy(name="shorten_response", reason=reason, actions=actions))
    if state.satisfaction < rules.low_satisfaction and state.falling:
        low = rules.low_satisfaction
        reason = f"satisfaction is {state.satisfaction:.2f}, under {low:g} and falling"
        actions = [
            "Stop and restate the goal in one sentence.",
            "Promise less, and deliver one result that you have checked.",
        ]
        found.append(Strategy(name="repair_outcome", reason=reason, actions=actions))
    return found
