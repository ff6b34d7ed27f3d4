"""How often people's talk with coding agents is read as a sign, a boundary or a crisis.

    PYTHONPATH=training python benchmarks/false_signs.py DATA

All of it is work on software, so each one that is found counts as false.
"""

import sys
from collections import Counter
from pathlib import Path

import figures
import people
import real

from affectgraph.understand.cue_reader import CueReader
from affectgraph.understand.cues import read_speech
from affectgraph.understand.prose import spoken_sentences

KINDS = ("leaving", "asked_for_person", "boundary", "crisis", "distrust")


def count(data: Path, names: tuple[str, ...], reader: CueReader) -> Counter[str]:
    found: Counter[str] = Counter()
    for messages in people.conversations(data, names).values():
        for _, message, _ in real.typed(messages):
            speech = read_speech(
                message.text, reader.telling(spoken_sentences(message.text), "user")
            )
            closes = any(not request.lifts for request in speech.boundaries)
            found.update(["turns", *speech.signs, *["boundary"] * closes])
    return found


def main() -> None:
    reader, rows = CueReader(real.CACHE), []
    groups = {"Never trained on": people.TEST + people.TUNING, "Trained on": people.TRAINING}
    for title, names in groups.items():
        found = count(Path(sys.argv[1]), names, reader)
        rows.append((f"{title} ({len(names)})", f"{found['turns']:,}", *(found[k] for k in KINDS)))
    header = ("People", "Turns", *(kind.replace("_", " ").capitalize() for kind in KINDS))
    figures.publish("false-signs", "python benchmarks/false_signs.py DATA", header, rows)


if __name__ == "__main__":
    main()
