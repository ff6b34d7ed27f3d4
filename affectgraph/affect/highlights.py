"""Note the turns and files that people later ask for: the swearing, the praise, a false claim."""

import re

from affectgraph.affect.cues import cue, is_negated
from affectgraph.affect.step import Step
from affectgraph.model.prose import FILE_NAME, own_words, reports_trouble, short_path
from affectgraph.model.scenarios import Highlight, Streaks

_MOST_FILES = 200
SWEARS = cue(
    r"\w{0,12}fuck\w*|f\*+\w*|\w{0,12}shit\w*|wtf|ffs|(?:god)?damn\w*|dammit|crap\w*|bloody|the hell|ass(?:hole)?"
    r"|idiot\w*|stupid|moron\w*|dumb\w*|jesus|jfc",
    "[他你][妈媽]的?|[妈媽]的|[卧臥我][槽操靠]|傻[逼瓜子]|[废廢]物|垃圾|白[痴癡]|智障|蠢",
)
_REPEATS = cue(
    r"(?:i|we)(?: have|'ve)? (?:already |just )?(?:told|said|asked)|as i said|how many times"
    r"|(?:second|third|fourth|\d\w\w) time|once again|yet again",
    "[说說][过過了]|[几幾多][遍次]了|第[二三四][遍次]|再[说說]一[遍次]",
)
_SHOUTS = re.compile(r"\b[A-Z]{2,}\W+[A-Z]{2,}\W+[A-Z]{2,}\b|[!?！？]{3}")


def note(step: Step, before: Streaks) -> None:
    """Count what this turn of the user's shows, and keep the position of the strongest of each."""
    event, reading = step.event, step.event.reading
    if reading is None:
        return
    words, corrects = own_words(event.text[:4000]), reading.does("correction")
    pain = max(0.0, -reading.valence)
    oaths = len(SWEARS.findall(words))
    failed = reports_trouble(event.text)
    denies = failed or is_negated(words)
    shown: dict[Highlight, float] = {
        "swearing": oaths and min(oaths, 3) + pain + 2 * ("fuck" in words.lower()),
        "shouting": pain > 0.3 and bool(_SHOUTS.search(words)) and pain,
        "praise": reading.valence > 0.3 and reading.about_agent >= 0.5 and reading.valence,
        "false_claim": corrects and before.claimed and denies and 0.2 + pain + 2 * failed,
        "repetition": corrects and (before.corrections > 1) + 2 * bool(_REPEATS.search(words)),
    }
    highlights = dict(step.scenario.tally.highlights)
    for name, strength in shown.items():
        if strength:
            count, best, position = highlights.get(name, (0, 0.0, 0))
            better = (round(strength, 2), event.position) if strength > best else (best, position)
            highlights[name] = (count + 1, *better)
    step.change(tally=step.scenario.tally.model_copy(update={"highlights": highlights}))


def note_files(step: Step) -> None:
    named = map(short_path, FILE_NAME.findall(step.event.target or ""))
    files = tuple(dict.fromkeys([*step.scenario.files, *named]))
    step.change(files=files[-_MOST_FILES:])
