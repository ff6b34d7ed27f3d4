"""A turn of a conversation on its way in, from a file or from `observe`."""

import hashlib
import re
from dataclasses import dataclass
from datetime import datetime

from affectgraph.model.events import Kind, Role
from affectgraph.model.limits import well_formed
from affectgraph.model.redaction import redact
from affectgraph.model.text import printable, without_advice
from affectgraph.model.tool_calls import PLAN, is_shell
from affectgraph.model.tool_output import STOPPED, telling_lines

# How many characters of a tool call are kept.
_OUTPUT_EXCERPT = 800
_ROUTINE_EXCERPT = 160
_TELLING_LINES = 6
_LINE_START = 200
_PLAN_START = 2000
_TARGET_START = 2000
_CHANGE_START = 600
_NEAR, _MARGIN = 120, 8000
_SPACE = re.compile(r"\s")


@dataclass(slots=True)
class Message:
    """One turn, before it is read and stored as an event.

    `routine` marks an agent's narration and tool chatter, which is stored but not encoded.
    `knock_on` marks a tool call that failed only because another did. `change` has the lines
    that an edit added and removed.

    The last fields help an import to know a message again, and are not stored:
    - `former_ids` and `former_scenario` are what an older loader called it;
    - `copied` marks a fork's copy of its parent's turn, and `parent` names that scenario if known;
    - `by_content` says that the source's ids cannot be relied on, so it is matched by its words,
      helped by its `own_id` and `own_time` if it has them;
    - `unnamed` says that `scenario_id` only groups the messages of one file;
    - `remote` is the hash of its repository's remote, if the source names that;
    - `erased` is, on a stored message that was erased, the hash of the words that it had.
    """

    id: str
    scenario_id: str | None
    at: datetime | None
    role: Role | None = None
    text: str = ""
    kind: Kind = "message"
    name: str | None = None
    is_error: bool = False
    knock_on: bool = False
    routine: bool = False
    before: str = ""
    source: str | None = None
    line: int | None = None
    title: str | None = None
    domain: str | None = None
    usual_domain: str | None = None
    user: str | None = None
    project: str | None = None
    branch: str | None = None
    client: str | None = None
    target: str | None = None
    change: str = ""
    former_ids: tuple[str, ...] = ()
    former_scenario: str | None = None
    copied: bool = False
    parent: str | None = None
    by_content: bool = False
    own_id: bool = False
    own_time: bool = False
    unnamed: bool = False
    remote: str = ""
    erased: str = ""

    def cleaned(self, question: str = "") -> "Message":
        """Remove secrets and our own advice, and cut tool output short, in place.

        `question` is the agent's message that this one answers.
        """
        text = without_advice(well_formed(self.text))
        if self.role == "tool":
            self.text = self._kept_output(text)
        else:
            self.text = redact(text, question)
        self.title = self.title and redact(well_formed(self.title))[:500]
        self.name = self.name and redact(well_formed(self.name))[:200]
        self.target = self.target and _start(self.target, _TARGET_START)
        self.change = self.change and _start(self.change, _CHANGE_START)
        return self

    def _kept_output(self, text: str) -> str:
        """Cut a tool's output to its two ends, and the lines between that say how it went."""
        if self.name == PLAN:
            return _start(text, _PLAN_START)
        if stop := re.search(STOPPED, text[:_OUTPUT_EXCERPT]) if self.is_error else None:
            return stop[0]  # the rest quotes a rule, which the user may later erase
        size = _ROUTINE_EXCERPT if self.routine and not self.is_error else _OUTPUT_EXCERPT
        excerpt = printable(_excerpt(text, size))
        may_tell = self.is_error or is_shell(self.name) or "pull_request" in (self.name or "")
        if len(text) <= size or not may_tell or "PRIVATE KEY" in text:
            return excerpt
        lines = (redact(line) for line in telling_lines(text)[:_TELLING_LINES])
        lost = "\n".join(line[:_LINE_START] for line in lines if line not in excerpt)
        head, cut, tail = excerpt.partition(" … ")
        return f"{head} …\n{lost}\n… {tail}" if lost and cut else excerpt


def _start(text: str, size: int) -> str:
    """Keep a text's start. Redaction comes first, so that the cut cannot hide a secret."""
    margin = _MARGIN if "PRIVATE KEY" in text else _NEAR
    head = text[: size + margin] + _SPACE.split(text[size + margin :][:_MARGIN], 1)[0]
    return redact(well_formed(head))[:size]


def _excerpt(text: str, size: int) -> str:
    """Keep a text's start and end. Redaction comes first, so that a cut cannot hide a secret."""
    half = size // 2
    margin = _MARGIN if "PRIVATE KEY" in text else _NEAR
    # A secret that straddles a cut is taken whole, with the name before it.
    head = text[: half + margin] + _SPACE.split(text[half + margin :][:_MARGIN], 1)[0]
    before = text[-half - margin - _MARGIN : -half - margin]
    tail = text[-half - margin - len(_SPACE.split(before[::-1], 1)[0]) - _NEAR :]
    if len(head) + len(tail) < len(text):
        return f"{redact(head)[:half]} … {redact(tail)[-half:]}"
    text = redact(text)
    return text if len(text) <= size else f"{text[:half]} … {text[-half:]}"


def digest(*parts: object) -> str:
    """Hash the parts into a stable id."""
    joined = "\x00".join(map(str, parts)).encode("utf-8", "surrogatepass")
    return hashlib.sha256(joined).hexdigest()[:24]


def event_id_hash(event_id: str) -> bytes:
    """Hash an event id into the eight bytes that a cold scenario keeps of it."""
    return hashlib.sha256(event_id.encode()).digest()[:8]
