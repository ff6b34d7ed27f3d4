"""Check a line before it is spoken, and compile a body intent.

The check goes by words, so a paraphrase can pass it.
"""

import re
from collections.abc import Sequence

from affectgraph.model.beliefs import Body, BodyIntent, Boundary, Phase
from affectgraph.model.text import has_chinese, terms, words_of
from affectgraph.understand import cues

_NAME = re.compile(r"(?<=[a-z,] )[A-Z][a-z]+(?: [A-Z][a-z]+)*|\b\d{2,}\b|(?<=[《「])[^》」]{1,30}")
_SAFE_LINES: dict[Phase, tuple[str, str]] = {
    "casual": ("I'm listening.", "我在听。"),
    "disclosure": ("Thank you for telling me. I'm listening.", "谢谢你告诉我，我在听。"),
    "boundary": ("Understood. I'll leave that alone.", "明白，我不再提了。"),
    "closing": ("Goodbye. Take care.", "再见，保重。"),
}
BODIES: dict[BodyIntent, tuple[str, str, str]] = {
    "neutral": ("soft", "relaxed", "none"),
    "attentive": ("at_user", "upright", "nod"),
    "warm": ("at_user", "lean_in", "open_hands"),
    "concerned": ("at_user", "lean_in", "head_tilt"),
    "playful": ("at_user", "relaxed", "bounce"),
    "give_space": ("away", "lean_back", "none"),
    "farewell": ("at_user", "relaxed", "wave"),
}


def leaks(line: str, private: Sequence[str], public: str) -> bool:
    """Return whether a line has words that can only come from a private text."""
    known = set(terms(public))
    said = set(terms(line))
    for text in private:
        secret = words_of(text) - known
        shared = secret & said
        revealing = [word for word in re.findall(r"\w+", line) if shared & set(terms(word))]
        if shared and (
            len(shared) >= min(2, len(secret)) or cues.sensitivity_of(" ".join(revealing)) == "high"
        ):
            return True
    return False


def unsourced(line: str, public: str) -> list[str]:
    """Return the names and numbers in a line that no public text holds."""
    names = dict.fromkeys(_NAME.findall(line))
    return [name for name in names if name.lower() not in public.lower()]


def safe_line(phase: Phase, message: str) -> str:
    """Return the fallback reply for a phase, in the language of the user's message."""
    english, chinese = _SAFE_LINES[phase]
    return chinese if has_chinese(message) else english


def compile_body(intent: BodyIntent, phase: Phase, boundaries: Sequence[Boundary]) -> Body:
    """Turn an intent into a gaze, posture and gesture that respect the phase and boundaries."""
    intent = "give_space" if phase == "boundary" else intent
    intent = "attentive" if (phase, intent) == ("disclosure", "playful") else intent
    gaze, posture, gesture = BODIES[intent]
    kinds = {boundary.kind for boundary in boundaries}
    return Body(
        intent=intent,
        gaze="away" if "gaze" in kinds else gaze,
        posture="lean_back" if "distance" in kinds else posture,
        gesture=gesture,
    )
