"""Apply a turn of a conversation."""

from affectgraph.affect.appraisal import accepted_signal
from affectgraph.affect.conversation import appraise, in_context
from affectgraph.model.text import quote
from affectgraph.reading.prose import is_technical, own_words, reports_trouble
from affectgraph.reading.terms import count_words, has_chinese
from affectgraph.writing.step import Step


def apply_turn(step: Step) -> None:
    reported = step.event.role == "user" and reports_trouble(step.event.text)
    if step.event.reading:
        reading = in_context(step.event.reading, step.scenario.streaks, reported=reported)
        step.event = step.event.model_copy(update={"reading": reading})
    event = step.event
    outcome = appraise(step.rules, step.scenario.streaks, event, reported=reported)
    step.change(streaks=outcome.streaks)
    if event.role == "user":
        _count_message(step, corrected=outcome.corrected)
    elif event.role == "assistant":
        step.change(last_reply=quote(event.text))
    else:
        step.count(
            tool_failures=event.is_error,
            interrupts=event.kind == "interrupt",
            rejections=event.kind == "rejection",
        )
    if outcome.accepted:
        step.send(accepted_signal(step.rules), "reply accepted")
    for appraisal in outcome.appraisals:
        step.feel(appraisal)


def _count_message(step: Step, *, corrected: bool) -> None:
    event = step.event
    step.count(
        user_messages=1,
        user_words=count_words(own_words(event.text)),
        chinese_messages=has_chinese(event.text),
        technical_messages=is_technical(event.text),
        corrections=corrected,
    )
    tally = step.scenario.tally
    if event.reading:
        gain = 1 + 0.3 * event.reading.intensity
        # Squared, so that many faint guesses do not add up to a feeling.
        felt = (
            round(a + gain * b * b, 4) for a, b in zip(tally.felt, event.reading.mix, strict=True)
        )
        tally = tally.model_copy(update={"felt": tuple(felt)})
    step.change(tally=tally, last_reply="")
