"""The bands and the phase. They are worked out from the latest message, never accumulated."""

from affectgraph.gate import cues
from affectgraph.gate.boundaries import sets_boundary
from affectgraph.model.beliefs import AffectBands, Band, Phase
from affectgraph.model.events import Event
from affectgraph.model.labels import LABELS

_FELT = 0.3
_TROUBLED = [LABELS.index(label) for label in ("anxiety", "sadness", "guilt", "embarrassment")]


def band(value: float, medium: float, high: float) -> Band:
    return "high" if value >= high else "medium" if value >= medium else "low"


def affect_of(message: Event | None) -> AffectBands:
    """A denial is taken at its word."""
    if message is None or message.reading is None or cues.is_denial(message.text):
        return AffectBands()
    reading = message.reading
    felt = abs(reading.valence) > _FELT
    return AffectBands(
        valence="neutral" if not felt else "positive" if reading.valence > 0 else "negative",
        energy=band(reading.arousal, 0.35, 0.6),
        concern=band(sum(reading.mix[i] for i in _TROUBLED), 0.3, 0.65),
    )


def phase_of(message: Event | None, *, closed: bool) -> Phase:
    if closed or (message and cues.is_farewell(message.text)):
        return "closing"
    if message is None or cues.is_denial(message.text):
        return "casual"
    if sets_boundary(message.text):
        return "boundary"
    personal = affect_of(message).concern != "low" or cues.sensitivity_of(message.text) == "high"
    return "disclosure" if personal else "casual"
