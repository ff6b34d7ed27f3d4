"""Two conversations, and model-written notes on them."""

import copy
import re

from tests.helpers import conversation, later

FIRST = conversation(
    "first",
    "u:The invoice export drops the last row.",
    "a:I changed the loop bound in export.py.",
    "u:Still missing. Stop guessing, always reproduce a bug with a test before you fix it.",
    "a:I added a flush, which may help.",
    "u:Amounts stay in cents in the file, because the bank rejects decimals.",
    project="shop",
)
SECOND = conversation(
    "second",
    "u:Back to that thing from Monday.",
    "a:The writer was never closed. I now close it in a with block.",
    "u:Yes, that works now, thank you!",
    "a:Good. I will send you the summary by Friday.",
    "u:Next, translate the greeting on the landing page into Welsh.",
    "a:It now says Croeso.",
    at=later(days=2),
    project="shop",
)
RULE = "Reproduce a bug with a test before fixing it."
_ON_FIRST = {
    "topics": [
        {
            "turn": 0,
            "quote": "invoice export drops",
            "title": "Invoice export loses its last row",
            "summary": "The export dropped a row. Two guesses left the user exasperated.",
            "cues": ["the billing spreadsheet that came out one line short", "账单少了一行的那次"],
            "domain": "data",
            "type": "debugging",
            "ending": "unresolved",
            "problem": "The last row of the export is missing.",
        }
    ],
    "feelings": [
        {"turn": 2, "quote": "Stop guessing", "label": "anger", "strength": "high"}
        | {"expected": "the last row", "came": "another guess"}
    ],
    "decisions": [
        {"turn": 4, "quote": "Amounts stay in cents", "text": "Amounts in the file stay in cents."}
    ],
    "lessons": [{"turn": 2, "quote": "always reproduce a bug", "text": RULE, "sure": True}],
}
_ON_SECOND = {
    "topics": [
        {
            "turn": 0,
            "quote": "Back to that thing",
            "title": "Close the export's writer",
            "summary": "Back at the export, the agent closed the writer, and now it works.",
            "ending": "resolved",
            "problem": "The writer was never closed.",
            "fix": {"turn": 1, "quote": "close it in a with block", "text": "Close the writer."},
            "check": {"turn": 2, "quote": "that works now"},
        },
        {
            "turn": 4,
            "quote": "translate the greeting",
            "title": "Welsh greeting on the landing page",
            "summary": "The agent translated the landing page's greeting into Welsh.",
            "ending": "smooth",
        },
    ],
    "feelings": [{"turn": 2, "quote": "thank you", "label": "relief"}],
    "promises": [{"turn": 3, "quote": "by Friday", "status": "made"}],
}
WHY = "It finds why the invoice lost its row."


def on_first(**parts):
    return copy.deepcopy(_ON_FIRST) | parts


def on_second(memory):
    """The note, with a link to the topic that the task offers."""
    offered = re.search(r"Earlier topics:\n(\w+)", memory.reflection("second").prompt)
    note = copy.deepcopy(_ON_SECOND)
    note["topics"][0]["continues"] = [{"topic": offered[1], "why": WHY}]
    return note


def noted(memory):
    for name in ("first", "second"):
        note = on_first() if name == "first" else on_second(memory)
        assert memory.reflect(name, note, "a test").refused == []
    return memory
