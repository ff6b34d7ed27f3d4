import pytest

from tests.helpers import later


@pytest.fixture
def say(memory):
    """The user says something on a day, after a request and a reply, in a scenario of that day."""

    def on(day, text, project=None):
        name = f"day{day}"
        for minute, (role, words) in enumerate(
            (("user", "Add the export button."), ("assistant", "I added it."), ("user", text))
        ):
            at = later(days=day, minutes=minute)
            update = memory.observe(words, scenario=name, role=role, project=project, at=at)
        return update.event_id

    return on
