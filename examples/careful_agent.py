"""An agent loop that grows careful where it has failed.

The agent and its user are scripted. In your own loop, put `advice.prompt` in the system prompt.
"""

from datetime import UTC, datetime, timedelta

from affectgraph import Memory

USER_SAYS = {
    "rewrite the whole module at once": [
        "No, that broke the import order. I said to keep the public API.",
        "Still broken, and now the tests don't even start.",
        "Third time. Did you run anything before telling me it works?",
    ],
    "move one function, run the tests, and ask": ["Yes, that works. Thank you!"],
}


def plan(memory: Memory, scenario: str, now: datetime) -> str:
    advice = memory.advise(scenario, now=now)
    careful = any(s.name == "acknowledge_limitation" for s in advice.strategies)
    bold, cautious = USER_SAYS
    print(f"trust {advice.state.trust:.2f} -> {cautious if careful else bold}")
    return cautious if careful else bold


def main(memory: Memory) -> None:
    now = datetime.now(UTC)
    scenario = f"split-billing-{now:%H%M%S}"
    memory.open_scenario(scenario, type="refactoring", title="Split the billing module", at=now)
    memory.expect(scenario, "completed", by=now + timedelta(hours=2), confidence=0.9, at=now)
    replies = {action: iter(lines) for action, lines in USER_SAYS.items()}
    while True:
        now += timedelta(minutes=5)
        action = plan(memory, scenario, now)
        memory.observe(f"I will {action}.", scenario=scenario, role="assistant", at=now)
        reply = next(replies[action])
        print(f"  user: {reply}")
        if memory.observe(reply, scenario=scenario, at=now).emotions[0].valence > 0:
            break
    print("felt:", memory.transition(scenario, "completed", at=now).emotions[0].label)
    memory.close_scenario(scenario, at=now)


if __name__ == "__main__":
    with Memory(user="careful-agent-example") as example:
        main(example)
        example.forget_user()
