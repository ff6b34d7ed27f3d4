"""Read what the agent says of its work: progress, changes and dated promises."""

import re
from collections.abc import Sequence

from affectgraph.model.annotations import EXCERPT_LENGTH, Attempt, Promise, Reply
from affectgraph.model.text import count_words, quote, words_of
from affectgraph.understand.cue_reader import Cues, skim
from affectgraph.understand.cues import is_question
from affectgraph.understand.due import due_in
from affectgraph.understand.prose import sentences
from affectgraph.understand.wording import RUN_UP

_CODE = re.compile(r"`([^`\n]+)`")
_RUNNABLE = re.compile(r"[\w./-]+\.[a-z]{1,4}|(?!return|import)[a-z][\w-]* [\w ./=:@-]+")
_LEAST_WORDS = 4
_SHORT_REPLY = 5
_MAY_HAVE_DONE = 0.35  # it is only a candidate, which later turns must bear out


def promise_in(cues: Sequence[Cues]) -> Promise | None:
    """Return the first sentence of a reply that promises something by a time, if any."""
    for one in cues:
        if due := one.says("promise") and due_in(one.text):
            firm, moves = (any(other.says(cue) for other in cues) for cue in ("firm", "moves"))
            awaited = next(filter(None, (other.awaited for other in (one, *cues))), None)
            return Promise(one.text, due, firm, moves, awaited)
    return None


def read_reply(text: str) -> Reply:
    """Read the status of a reply, and the sentences that say what the agent did."""
    said = [skim(sentence) for sentence in sentences(text, code=True)]
    least = 1 if len(said) <= _SHORT_REPLY else 2  # one step of long advice is not the fix
    attempts = [as_attempt(one.text, n) for one in said if (n := _worth_as_fix(one)) >= least]
    stuck = any(one.says("stuck") for one in said[:2] + said[-2:])
    done = not stuck and any(one.says("done") or one.says("did") for one in said)
    midway = not done and any(one.says("next") for one in said[-1:])
    return Reply(done, stuck, is_question(text), midway, attempts)


def _worth_as_fix(sentence: Cues) -> int:
    """Score how well a sentence describes a fix. "Fixed it" and a list's heading score 0."""
    did, cause = sentence.chances.get("did", 0) >= _MAY_HAVE_DONE, sentence.says("cause")
    worth = 2 + sum((did, did and cause, "`" in sentence.text)) if did or cause else 0
    if not (worth or sentence.says("advice")) or sentence.text.endswith((":", "：")):
        return 0
    return max(worth, 1) if count_words(sentence.text) >= _LEAST_WORDS else 0


def as_attempt(sentence: str, worth: int) -> Attempt:
    """Describe a sentence as an attempt at a fix."""
    runnable = filter(_RUNNABLE.fullmatch, _CODE.findall(sentence))
    return Attempt(
        text=quote(RUN_UP.sub("", sentence) or sentence, EXCERPT_LENGTH),
        worth=worth,
        words=frozenset(words_of(sentence)),
        names_a_cause=skim(sentence).says("cause"),
        target=next(runnable, None),
    )
