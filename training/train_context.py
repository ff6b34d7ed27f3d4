"""Learn how much the conversation counts beside the reader, and write context_weights.py.

    python training/train_context.py DATA OUT

Run it after `train_reader.py`, with the same OUT. It learns from `histories` and the tuning
people, as read by the reader that never saw them.
"""

import json
from collections.abc import Sequence
from pathlib import Path
from unittest.mock import patch

import people
import real
import replay
from lines import people_lines, real_lines
from sklearn.linear_model import LogisticRegression

from affectgraph.affect import context_weights, conversation
from affectgraph.model.events import PLACES
from affectgraph.understand.local_models import LocalReader

USED = {
    "correction": (
        *("correction", "trouble", "request", "question", "approval", "tells_of_failure"),
        *("after_correction", "after_question", "same_words", "new_topic", "sharp"),
    ),
    "heated": ("vexed", "sharp", "after_correction"),
    "pleased": ("pleased", "approval", "opens_with_verdict", "correction"),
    "new_topic": ("new_topic", "familiar_words", "alike", "short", "pause"),
}
# How much a missed one weighs against a false alarm.
MISS = {"correction": 1.15, "heated": 2, "pleased": 4.5, "new_topic": 2}
Example = tuple[str, conversation.Features, dict[str, float]]


def examples(talks: dict, acts: dict[str, dict[str, float]]) -> list[Example]:
    """List the person, features and true acts of every turn but a conversation's first."""
    found, seen = [], []
    features = conversation.context_features

    def noted(*arguments: object) -> conversation.Features:
        seen.append(features(*arguments))
        return seen[-1]

    with patch.object(conversation, "context_features", noted):
        for (person, name), keyed in talks.items():
            steps = replay.steps(name, [item for _, item in keyed])
            for (key, _), step in zip(keyed, steps, strict=True):
                if key in acts and step.scenario.tally.user_messages > 1:
                    found.append((person, seen[-1], acts[key]))
    return found


def fit(given: list[Example]) -> dict[str, dict[str, float]]:
    """Fit the four models. That of heat learns from corrections only."""
    weights = {}
    for act, names in USED.items():
        asked = [one for one in given if act != "heated" or one[2]["correction"] > 0.5]
        rows = [[float(seen[name]) for name in names] for _, seen, _ in asked]
        truth = [acts.get(act, 0) > 0.5 for _, _, acts in asked]
        model = LogisticRegression(class_weight={True: MISS[act], False: 1}, max_iter=1000)
        weights[act.upper()] = named_weights(model.fit(rows, truth), names)
    return weights


def named_weights(model: LogisticRegression, names: Sequence[str]) -> dict[str, float]:
    """Return a fitted model's bias and weights, by feature."""
    learned = zip(("bias", *names), (*model.intercept_, *model.coef_[0]), strict=True)
    return {name: round(float(weight), 3) for name, weight in learned}


def write_module(path: Path, about: str, tables: dict[str, dict[str, float]]) -> None:
    """Write tables of weights as a Python module."""
    parts = [
        f"{name} = {json.dumps(table, indent=4)[:-2]},\n}}\n" for name, table in tables.items()
    ]
    path.write_text(f'"""{about}"""\n\n' + "".join(parts), "utf-8")


def main() -> None:
    """Fit and save the weights."""
    data, out = real.folders(__doc__)
    histories = {at: t for at, t in real.conversations(data).items() if at[0] in real.people(data)}
    tuning = people.conversations(data, people.TUNING)
    acts = {
        line.key: line.acts
        | {
            "heated": line.labels[0] in conversation.VEXED,
            "pleased": PLACES[line.labels[0]][0] > 0.5,
        }
        for line in real_lines(data, histories) + people_lines(tuning)
    }
    reader = LocalReader(real.CACHE, weights=out / real.HELD_OUT)
    talks = {at: replay.prepared(own, reader) for at, own in (histories | tuning).items()}
    # The features depend on how earlier turns were understood: by the reader alone, here.
    alone = {act.upper(): {names[0]: 1} for act, names in USED.items()}
    with patch.multiple(context_weights, create=True, **alone):
        given = examples(talks, acts)
    about = "The weights of `conversation`. Written by training/train_context.py."
    write_module(Path(context_weights.__file__), about, fit(given))


if __name__ == "__main__":
    main()
