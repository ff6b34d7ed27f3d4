"""Final satisfaction and standing against people's ratings of real helpdesk dialogues.

    pip install scipy vaderSentiment
    python benchmarks/satisfaction.py DATA/emotion/stc3

The dialogues and their ratings are STC-3's (Zeng et al.). No shipped weights were trained on them.
"""

import argparse
import json
import lzma
import random
import statistics
import tempfile
from datetime import UTC, datetime
from pathlib import Path

import figures
from scipy.stats import spearmanr
from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

from affectgraph import Memory
from affectgraph.evaluation.scratch import scratch_memory

SAMPLE = 400
START = datetime(2026, 1, 1, tzinfo=UTC)


def conversation(prefix: str, number: int, dialogue: dict) -> dict:
    """Give each dialogue a customer of its own."""
    at = START.isoformat()
    messages = [
        {
            "role": "user" if turn["sender"] == "customer" else "assistant",
            "content": text,
            "timestamp": at,
        }
        for turn in dialogue["turns"]
        for text in turn["utterances"]
    ]
    return {"id": str(number), "user": f"{prefix}{number}", "messages": messages}


def score(memory: Memory, dialogues: list[dict]) -> tuple[float, ...]:
    """Return the rank correlation with the ratings: of satisfaction, standing and VADER."""
    conversations = [
        conversation(memory.user, number, dialogue) for number, dialogue in enumerate(dialogues)
    ]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "dialogues.jsonl")
        path.write_text("\n".join(map(json.dumps, conversations)))
        memory.import_files(path, keep_users=True)
    rated = [statistics.mean(a["quality"]["S"] for a in d["annotations"]) for d in dialogues]
    own = [(memory.for_user(c["user"]), c["id"]) for c in conversations]
    ours = [one.state(name, now=START).satisfaction for one, name in own]
    standings = [one.standing(now=START).score for one, _ in own]
    vader = SentimentIntensityAnalyzer()

    def last(roles: tuple[str, ...]) -> float:
        texts = [
            [m["content"] for m in c["messages"] if m["role"] in roles][-1] for c in conversations
        ]
        return spearmanr(rated, [vader.polarity_scores(text)["compound"] for text in texts])[0]

    print(f"n={len(rated)}: VADER on anyone's last message {last(('user', 'assistant')):.3f}")
    return spearmanr(rated, ours)[0], spearmanr(rated, standings)[0], last(("user",))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--sample", type=int, default=SAMPLE, help="dialogues for each language")
    arguments = parser.parse_args()
    figures.require_full_run(arguments.sample == SAMPLE, "the default --sample")
    rows = []
    with scratch_memory("bench") as store:
        for language, title in (("en", "English"), ("cn", "Chinese")):
            dialogues = json.loads(
                lzma.decompress((arguments.folder / f"train_data_{language}.json.xz").read_bytes())
            )
            sample = random.Random(0).sample(dialogues, min(arguments.sample, len(dialogues)))
            rows.append((title, *(f"{rho:.2f}" for rho in score(store.for_user(language), sample))))
    header = ("Language", "Satisfaction", "Standing", "VADER on the customer's last message")
    figures.publish("satisfaction", "python benchmarks/satisfaction.py FOLDER", header, rows)


if __name__ == "__main__":
    main()
