"""Train the reader of queries, and write affectgraph/understand/data/queries.npz.

    python training/train_queries.py DATA OUT

It tags the words of the subject, and says which feeling is asked for, whether that turns, and what
else is asked. asks.tsv and subjects.txt are model-written, and mark a subject with brackets.
"""

import random
import re
from collections import Counter
from difflib import SequenceMatcher
from pathlib import Path
from typing import NamedTuple

import people
import real
import torch
from lines import written_lines
from network import Tagger
from torch import Tensor
from torch.nn import functional
from train_cues import tags_of, unmarked, wrong
from train_reader import save, states_of, train

from affectgraph.model.text import has_chinese
from affectgraph.understand import local_models
from affectgraph.understand.model_files import DEFAULT_MODEL, model_folder
from affectgraph.understand.query_reader import ASKS, CLASSES, WEIGHTS

HERE = Path(__file__).parent
EPOCHS = 5
UNKNOWN = -1
NOTHING: frozenset[str] = frozenset()
FLAGS = 1 + len(ASKS)
MEASURE_WORDS = "个次场封份条件段趟篇"
QUESTIONS = (
    ("What was the {}?", "Where is the {}?", "Who sent the {}?", "How much was the {}?"),
    ("{}是什么来着？", "{}是多少？", "{}在哪里？"),
)
TALKS = ("session", "chat", "conversation", "one", "thing", "day")
WORK = ("job", "bug", "build", "upgrade", "setup", "test", "deploy", "refactor", "review", "error")


class Asked(NamedTuple):
    """A query. `subject` holds the places of its subject's characters, if those are known."""

    text: str
    feeling: str | None = None
    turns: int = UNKNOWN
    asks: frozenset[str] | None = None
    subject: frozenset[int] | None = None
    before: str = ""


def of_people(names: tuple[str, ...]) -> list[Asked]:
    """Read people's queries. A subject is given in words, and found again in the query."""
    found = []
    for row in (row for name in names for row in people.queries(name)):
        blocks = SequenceMatcher(None, row["query"], row["topic"], False).get_matching_blocks()
        subject = frozenset(i for start, _, size in blocks for i in range(start, start + size))
        first = next((name for name in row["arc"] if name in CLASSES), "none")
        asks = frozenset([row["kind"], *row.get("asks", ())])
        found.append(Asked(row["query"], first, len(row["arc"]) > 1, asks, subject))
    return found


def marked() -> list[Asked]:
    """Read the queries whose subject stands in brackets. One that is all subject has no feeling."""
    found = []
    for (line,) in real.tsv(HERE / "subjects.txt"):
        text, subject = unmarked(line)
        is_plain = len(subject) == len(text)
        found.append(
            Asked(text, "none", 0, NOTHING, subject) if is_plain else Asked(text, subject=subject)
        )
    for labels, line in real.tsv(HERE / "asks.tsv"):
        text, subject = unmarked(line)
        found.append(Asked(text, asks=frozenset(labels.split(",")), subject=subject))
    return found


def written() -> list[Asked]:
    """Return written queries, plain requests, and listed phrases beside unrelated subjects."""
    rows = real.tsv(HERE / "queries.tsv")
    found = [Asked(text, label, 0 if label == "none" else UNKNOWN) for label, text in rows]
    plain = [line.text for line in written_lines() if line.labels == ("neutral",)]
    found += [Asked(t.rstrip(".。"), "none", 0) for t in random.sample(plain, 2500) if len(t) > 12]
    lines = (HERE / "subjects.txt").read_text("utf-8")
    subjects = re.findall(r"\[(.+?)\]", lines)
    for subject in random.sample(subjects, 300):
        question = random.choice(QUESTIONS[has_chinese(subject)])
        text, inside = unmarked(question.format(f"[{subject}]"))
        found.append(Asked(text, "none", 0, NOTHING, inside))
    for label, phrase in random.sample(real.tsv(WEIGHTS.with_name("feelings.tsv")), 4000):
        subject = random.choice([s for s in subjects if has_chinese(s) == has_chinese(phrase)])
        english = ["{0}, {1}", "that {1} {0}", "{1} about the {0}", "the {0}, {1}"]
        chinese = [
            "{0}，{1}的那次",
            "{1}的{0}",
            f"那{random.choice(MEASURE_WORDS)}让我{{1}}的{{0}}",
        ]
        form = random.choice(chinese if has_chinese(phrase) else english)
        text = form.format(subject, phrase)
        start = text.rfind(subject) if form.endswith("{0}") else text.find(subject)
        found.append(Asked(text, label, 0, NOTHING, frozenset(range(start, start + len(subject)))))
    return found


def names_in(data: Path) -> list[str]:
    """List the words that people write with a capital in mid-sentence, such as their tools."""
    episodes = (one for person in people.TRAINING for one in real.episodes(data, person))
    text = " ".join(message["content"] for one in episodes for message in one["messages"])
    counts = Counter(re.findall(r"(?<=[a-z] )[A-Za-z][a-z]\w+\b", text))
    return [w for w, n in counts.items() if w[0].isupper() and n >= max(3, counts[w.lower()])]


def named(names: list[str]) -> list[Asked]:
    """Return queries whose subject is a name or a kind of work. Those of people avoid both."""
    rows = real.tsv(WEIGHTS.with_name("feelings.tsv"))
    found = []
    for label, phrase in random.sample(rows, 2000):
        name = random.choice(names)
        if has_chinese(phrase):
            form = random.choice(["[{0}] 那次{1}", "{1}的那个 [{0}] 会话", "搞 [{0}] {1}的那回"])
        else:
            talk, work = random.choice(TALKS), random.choice(WORK)
            what = random.choice([f"[{{0}}] {talk}"] * 2 + [f"[{{0}} {work}]", f"[{work}] {talk}"])
            form = random.choice(["that # where I was {1}", "the # that was {1}", "that {1} #"])
            form = form.replace("#", what)
        text, subject = unmarked(form.format(name, phrase))
        found.append(Asked(text, label, 0, NOTHING, subject))
    return found


def targets(batch: list[Asked]) -> tuple[Tensor, Tensor]:
    """Return the labels of the feelings, and of the flags."""
    feelings = [CLASSES.index(one.feeling) if one.feeling else UNKNOWN for one in batch]
    flags = [
        [one.turns, *(UNKNOWN if one.asks is None else name in one.asks for name in ASKS)]
        for one in batch
    ]
    return torch.tensor(feelings), torch.tensor(flags).float()


def main() -> None:
    """Train the reader, report on the tuning people, and save the weights."""
    data, _ = real.folders(__doc__)
    random.seed(0)
    torch.manual_seed(0)
    model = local_models.default_model(real.CACHE, None)
    held, always, others = (
        of_people(people.TUNING),
        of_people(people.TRAINING) + marked(),
        written() + named(names_in(data)),
    )
    epochs = [always + random.sample(others, len(others) // 2) for _ in range(EPOCHS)]
    states = states_of(model, held + always + others)

    def loss_of(found: tuple[Tensor, Tensor], batch: list[Asked]) -> Tensor:
        (outputs, tags), (feelings, flags) = found, targets(batch)
        inside = tags_of(model, ((one.text, one.subject) for one in batch), tags)
        felt = functional.cross_entropy(
            outputs[:, :-FLAGS], feelings, ignore_index=UNKNOWN, reduction="sum"
        )
        return felt + wrong(outputs[:, -FLAGS:], flags, 1.5) + 0.4 * wrong(tags, inside, 1)

    network = Tagger(model_folder(DEFAULT_MODEL, real.CACHE), len(CLASSES) + FLAGS)
    save(WEIGHTS, train(network, epochs, states, 3e-3, loss_of).arrays())
    with torch.no_grad():
        outputs, tags = network([states[one.text, ""] for one in held])
    inside = tags_of(model, ((one.text, one.subject) for one in held), tags)
    feelings, flags = targets(held)
    right = [((tags > 0) == inside)[inside >= 0], outputs[:, :-FLAGS].argmax(1) == feelings]
    right += list(((outputs[:, -FLAGS:] > 0) == flags).T)
    for name, marks in zip(("subject", "feeling", "turns", *ASKS), right, strict=True):
        print(f"{name}: {marks.float().mean():.3f} right for the tuning people")


if __name__ == "__main__":
    main()
