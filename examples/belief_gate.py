"""Use the belief gate from your own loop: propose, then show a model only the public view."""

from affectgraph import Memory

with Memory(user="example-beliefs") as memory:
    memory.forget_user()  # so that every run starts alike
    memory.observe("My cat is called Miso.", scenario="chat", id="e1")
    memory.observe("I'm fine.", scenario="chat", id="e2")

    # What a perceiving model might propose.
    for proposition, kind, evidence in [
        ("The cat is called Miso", "fact", "e1"),
        ("They are hiding distress", "transient_hypothesis", "e2"),
        ("They have a dog", "fact", "e9"),
    ]:
        verdict = memory.propose(
            proposition, type=kind, evidence=[evidence], confidence=0.95, scenario="chat"
        )
        print(f"{proposition}: {verdict.outcome} ({verdict.rule})")

    memory.observe("Please don't ask about my divorce.", scenario="chat")
    print(memory.public_view("chat").model_dump_json(indent=2))
    memory.close_scenario("chat")
