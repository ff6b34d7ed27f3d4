"""What the words of an event say, as the rules are given it."""

from typing import NamedTuple

from pydantic import Field

from affectgraph.model.activity import Commit
from affectgraph.model.base import Record
from affectgraph.model.beliefs import BoundaryKind
from affectgraph.model.due import Due
from affectgraph.model.events import Awaited, Event, Label, Spoken
from affectgraph.model.notes import (
    NotedDecision,
    NotedFeeling,
    NotedLesson,
    NotedPromise,
    NotedTopic,
)
from affectgraph.model.teachings import Teaching

EXCERPT_LENGTH = 240


class Title(NamedTuple):
    """A candidate title, with a score for how well it names the work."""

    text: str = ""
    worth: float = 0


class Attempt(NamedTuple):
    """A sentence that says what was done about a problem. Mere advice has a `worth` of 1.

    `target` is the first command or file that it quotes.
    """

    text: str
    worth: int
    words: frozenset[str]
    names_a_cause: bool
    target: str | None


class Promise(NamedTuple):
    """A sentence of the agent's, and when it falls `due`.

    A `firm` one says that it is a promise, and one that `moves` gives a new time for another.
    """

    text: str
    due: Due
    firm: bool = False
    moves: bool = False
    awaited: Awaited | None = None


class Delivery(NamedTuple):
    """The user's word on whether something `came`, with the keywords of their sentence."""

    came: bool
    awaited: Awaited | None
    words: frozenset[str]


class Reply(NamedTuple):
    """The status of an agent's reply. It is `midway` if it ends on what the agent will do next."""

    done: bool
    stuck: bool
    asks: bool
    midway: bool
    attempts: list[Attempt]


class ToolUse(NamedTuple):
    """What a tool call did. It has `failed` if its output says so, whatever its exit status.

    `verifier` is the test, build or linter that it ran, and `misuse` the line that says that a
    command was not understood. It `is_check` if it verifies, commits or pushes the work.
    `stopped_by` is the start of the id of the lesson whose check stopped it. It `settles_edits` if
    it may have committed or discarded them in any way.
    """

    command: str = ""
    changed_files: tuple[str, ...] = ()
    domain: str = ""
    failed: bool = False
    failure: str = ""
    misuse: str = ""
    verifier: str = ""
    is_check: bool = False
    commit: Commit | None = None
    pull_request: str = ""
    merges: bool = False
    branch: str = ""
    is_plan: bool = False
    delegates: bool = False
    stopped_by: str = ""
    edits_code: bool = False
    settles_edits: bool = False


class BoundaryRequest(NamedTuple):
    """A request to set or lift a boundary. With no topic, it means what was just spoken of.

    One that `erases` asks for the topic to be forgotten.
    """

    kind: BoundaryKind
    topic: str
    lifts: bool
    erases: bool = False


class Opening(NamedTuple):
    """The keywords at the start of a message, and whether it refers to something earlier."""

    words: frozenset[str] = frozenset()
    refers_back: bool = False


class Speech(Record):
    """What the wording of a user's message shows. `typed` quotes the part that is not pasted.

    `person` is the last other person that it names, such as "father". `allows` has the starts of
    the ids of the lessons whose checks it lifts.
    """

    typed: str = ""
    word_count: int = 0
    keywords: frozenset[str] = frozenset()
    opening: Opening = Opening()
    is_chinese: bool = False
    is_technical: bool = False
    reports_failure: bool = False
    is_negated: bool = False
    opens_with_praise: bool = False
    is_sharp: bool = False
    shouts: bool = False
    swearing: int = 0
    repeats_itself: bool = False
    denies_distress: bool = False
    is_farewell: bool = False
    takes_leave: bool = False
    deliveries: tuple[Delivery, ...] = ()
    person: str = ""
    signs: frozenset[Spoken] = frozenset()
    boundaries: tuple[BoundaryRequest, ...] = ()
    allows: tuple[str, ...] = ()


class Annotation(Record):
    """All that the words of one event say. It is made once, before the write lock is taken.

    `excerpt` is the start of the text, for quoting. `files` are those that the event's target
    names. `attempt` is the note of a state change, taken as a fix. `producer` names the models and
    the version of the code that made it. A reply `is_alarmed` if it answers to a risk of suicide.
    """

    producer: str = ""
    terms: list[str] = []
    excerpt: str = ""
    title: Title = Title()
    files: tuple[str, ...] = ()
    speech: Speech = Field(default_factory=Speech)
    reply: Reply | None = None
    promise: Promise | None = None
    is_alarmed: bool = False
    tool: ToolUse = ToolUse()
    attempt: Attempt | None = None
    teachings: list[Teaching] = []

    def stored(self) -> "StoredAnnotation | None":
        """Return the form to store. It leaves out what is long, and quick to make again."""
        if not self.producer:
            return None
        text = self.model_dump_json(exclude={"producer", "terms", "tool"}, exclude_defaults=True)
        return StoredAnnotation(self.producer, text)


class StoredAnnotation(NamedTuple):
    """An annotation as JSON. Only its own producer parses it, so its fields are free to change."""

    producer: str
    text: str


class NotePart(Record):
    """What a note says of one event. The event `is_covered` if it lies in one of the note's topics.

    The models fill in the last three fields: the `terms` and `vectors` of the topic that `ends`
    here, and the `teachings` that the lessons and decisions make.
    """

    is_covered: bool = False
    begins: NotedTopic | None = None
    ends: NotedTopic | None = None
    feelings: list[NotedFeeling] = []
    decisions: list[NotedDecision] = []
    lessons: list[NotedLesson] = []
    promises: list[NotedPromise] = []
    domain: str = ""
    type: str = ""
    terms: list[str] = []
    vectors: list[bytes] = []
    teachings: list[Teaching] = []


class AnnotatedEvent(Record):
    """An event with its annotation and its vector, ready to be applied.

    `noted`, `corrected_label` and `corrected_domain` carry a later note or correction back to where
    it applies.
    `earlier_annotation` is the one that a rederive found stored. `remote` is the hash of the
    project's remote, where the source names one. One of formats 1 and 2 `predates_boundaries`.
    """

    event: Event
    annotation: Annotation = Field(default_factory=Annotation)
    earlier_annotation: StoredAnnotation | None = None
    vector: bytes = b""
    noted: NotePart | None = None
    guessed_domain: str | None = None
    corrected_label: Label | None = None
    corrected_domain: str | None = None
    remote: str = ""
    predates_boundaries: bool = False
