"""However a history is cut, each message is new exactly once."""

from itertools import pairwise

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from affectgraph.model.messages import Message
from affectgraph.model.overlap import Overlap, is_one_turn

ROLES = {"u": "user", "a": "assistant", "t": "tool"}
SUMMARY = "u:Here is a summary of the conversation to date: we talked."


def messages(turns):
    return [Message(f"m{n}", "s", None, ROLES[t[0]], t[2:]) for n, t in enumerate(turns)]


def after(*calls):
    """The turns that are kept when each call adds only what is new."""
    kept, by_turn = [], False
    for call in calls:
        overlap = Overlap(messages(kept), messages(call), by_turn=by_turn)
        kept += [call[place] for place in overlap.new]
        if overlap.new:
            by_turn = not (overlap.same or overlap.changed) and is_one_turn(overlap.given)
    return kept


@st.composite
def talks(draw):
    """Many true repeats and stock replies, but no exchange twice in a row: that is a retry."""
    said = st.sampled_from(["Still broken.", "yes", None, None])
    reply = st.sampled_from(["Done.", "Done.", None])
    pairs = draw(st.lists(st.tuples(said, reply, st.booleans()), min_size=2, max_size=9))
    exchanges = [
        [f"u:{u or f'Please do task {n}.'}", *[f"t:log {n}"] * tool, f"a:{a or f'Did {n}.'}"]
        for n, (u, a, tool) in enumerate(pairs)
    ]
    assume(all(a != b for a, b in pairwise(exchanges)))
    return exchanges


def flat(exchanges):
    return [turn for exchange in exchanges for turn in exchange]


@settings(max_examples=400)
@given(talks(), st.integers(1, 9), st.booleans(), st.booleans())
def test_any_window_of_exchanges_adds_each_message_once(exchanges, size, twice, early):
    calls = []
    for end in range(1, len(exchanges) + 1):
        window = flat(exchanges[max(0, end - size) : end])
        if early and size > 1:  # also sent before the agent has answered
            calls.append(window[: len(window) - len(exchanges[end - 1]) + 1])
        calls += [window] * (1 + twice)
    assert after(*calls) == flat(exchanges)


@settings(max_examples=400)
@given(talks(), st.integers(2, 4), st.sampled_from(["summary", "unmarked summary", "opening"]))
def test_a_summary_or_a_kept_opening_before_the_window_adds_nothing(exchanges, size, lead):
    leads = {
        "summary": SUMMARY,
        "unmarked summary": "u:They want tasks.",
        "opening": exchanges[0][0],
    }
    calls = [
        [leads[lead]] * (end > size) + flat(exchanges[max(0, end - size) : end])
        for end in range(1, len(exchanges) + 1)
    ]
    assert after(*calls) == flat(exchanges)


@given(talks())
def test_a_whole_run_that_is_played_again_adds_nothing(exchanges):
    turns = flat(exchanges)
    run = [turns[:end] for end in range(1, len(turns) + 1)]
    assume(turns[0] != exchanges[-1][0])
    assert after(*run, *run) == turns


@pytest.mark.parametrize(
    ("calls", "added"),
    [
        (["u:A a:x u:B a:y", "u:A a:x u:B a:z"], "a:z"),  # a reply made again
        (["u:A a:x u:B a:y", "u:A a:x u:B a:z", "u:A a:x u:B a:z u:C"], "a:z u:C"),
        (["u:A a:x u:B a:y", "u:A a:x u:C a:y"], "u:C a:y"),  # the user reworded it
        (["u:A t:long a:x u:B a:y", "u:A t:cut a:x u:B a:y u:C"], "u:C"),
        (["u:A t:long a:x u:B t:more a:y", "u:A a:x u:B a:y u:C"], "u:C"),
        (["u:rm-a a:x u:yes a:y", "u:rm-b a:x u:yes a:y"], "u:rm-b a:x u:yes a:y"),
        (["u:A a:x u:B a:y u:C a:z", "u:A a:x u:D a:y u:C a:z"], "u:D a:y u:C a:z"),
        (["u:A a:stre", "u:A a:streamed"], "a:streamed"),
        (["u:A a:x", "u:A a:y"], "u:A a:y"),
        (["u:A", "a:x", "u:A"], "a:x u:A"),
        (["u:A a:x u:B a:y", "u:C a:y"], "u:C a:y"),
    ],
)
def test_a_history_that_was_changed_adds_only_what_is_new(calls, added):
    assert after(*map(str.split, calls)) == [*calls[0].split(), *added.split()]


def test_a_prompt_that_was_sent_with_retrieved_text_is_known_bare():
    sent = ["u:Context: a page\nrefunds?", "a:30 days"]
    assert after(sent, ["u:refunds?", "a:30 days", "u:thanks"]) == [*sent, "u:thanks"]


def test_a_complaint_about_a_summary_is_no_summary():
    turns = ["u:Summary of the conversation so far is wrong!", "a:Sorry."]
    assert after(["u:A", "a:x"], turns)[2:] == turns


def test_a_summary_with_nothing_kept_is_not_the_users_words():
    assert after(["u:A", "a:x"], [SUMMARY, "u:B"]) == ["u:A", "a:x", "u:B"]
