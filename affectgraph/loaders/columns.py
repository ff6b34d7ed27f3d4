"""Work out what each column of a table means, or say which one is unclear."""

import html
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress

from affectgraph.errors import FormatError
from affectgraph.loaders import chat
from affectgraph.loaders.json_values import BadRecordError, as_word, fold
from affectgraph.loaders.loader import Findings
from affectgraph.loaders.options import Options
from affectgraph.loaders.times import Times, UnreadableTimeError

Row = dict[str, str]

# For each meaning, the names that it goes by, best first.
_NAMES = {
    "text": chat.CONTENT_KEYS,
    "role": (
        *chat.ROLE_KEYS,
        *("direction", "inbound", "incoming", "type", "messagetype", "user", "username", "name"),
        *("authorname", "sendername", "fromname", "createdby", "姓名", "昵称"),
    ),
    "conversation": chat.CONVERSATION_KEYS,
    "time": (*chat.TIME_KEYS, "updatedat", "updated"),
    "id": chat.ID_KEYS,
    "name": ("name",),
    "title": ("title", "subject", "标题", "主题"),
    "domain": ("domain",),
    "project": ("project",),
    "user": ("user",),
}
_PASSED_ON = ("iserror", "status", "date", "time", "toolcallid")
_FLAGS = ("inbound", "incoming")
_INBOUND = {"true": "user", "1": "user", "false": "assistant", "0": "assistant"}
_REQUESTER = ("requester", "requestername", "requesterid", "customer", "customername", "客户")
_LIKE_AN_ID = re.compile(r"(?:id|ref|reference|number|no|num|key|code|#|号)$")
_OF_A_PERSON = re.compile(r"user|author|agent|sender|customer|requester|assignee|phone|group|org")
_LIKE_A_TIME = re.compile(r"time|date|sent|posted|when|时间|日期")
_HTML = re.compile(r"<(p|div)[ >].*</\1>", re.DOTALL)
_TAG = re.compile(r"<(/?(?:p|div|br|li))?[^<>]{0,2000}>")
_MOST_NAMES_LISTED = 12


def _line_break_for(tag: re.Match[str]) -> str:
    return "\n" if tag[1] in ("/p", "/div", "br", "/li") else ""


def _role_word(column: str, value: str) -> str:
    """Return a cell of a role column as a word, also where the column holds true and false."""
    return _INBOUND.get(value.lower(), value) if column in _FLAGS else value


def count_known_columns(cells: Sequence[str], options: Options) -> int:
    """Count the cells that are known names of columns."""
    known = {name for names in _NAMES.values() for name in names}
    known |= {fold(name) for _, name in options.columns if name}
    return len({fold(cell) for cell in cells} & known)


class Columns:
    """The meanings of a table's columns, by its header and first rows. It raises if in doubt."""

    def __init__(
        self, header: Sequence[str], sample: Sequence[Row], options: Options, findings: Findings
    ) -> None:
        self._written = {fold(name): name for name in header if name}
        self._sample = sample
        self._options = options
        self._findings = findings
        self._chosen: dict[str, str] = {}
        for meaning, name in options.columns:
            if name and fold(name) not in self._written:
                raise FormatError(f"there is no column {name!r:.60}. {self._listing()}")
            self._chosen[meaning] = fold(name)
        self._requester = self._conversation = ""
        self._askers: dict[str, str] = {}
        self._choose("text", self._named("text"))
        self._choose("role", self._role_columns())
        for meaning, what in (("text", "each message's text"), ("role", "who wrote each message")):
            if not self._chosen[meaning]:
                raise FormatError(
                    f"no column is known to hold {what}. {self._listing()} "
                    f"Name it with --column {meaning}=NAME"
                )
        self._choose("conversation", self._named("conversation") or self._guess_conversation())
        times = sorted(self._named("time"), key=self._is_constant_in_a_conversation)
        self._choose("time", times or self._guess_time())
        for meaning in ("id", "name", "title", "domain", "project", "user"):
            self._choose(meaning, self._named(meaning))
        self._check_speakers()

    def message(self, row: Row) -> Row:
        """Return a row as a plain message."""
        keys = {"text": "content", "time": "timestamp"}
        found = {key: row[key] for key in _PASSED_ON if key in row and not self._is_taken(key)}
        found |= {keys.get(m, m): row.get(name, "") for m, name in self._chosen.items() if name}
        if "conversation" in found:  # spreadsheets name a group once, in its first row
            self._conversation = found["conversation"] = found["conversation"] or self._conversation
        if self._chosen["time"] == "时间" and len(found["timestamp"]) < 12:
            found["timestamp"] = f"{row.get('日期', '')} {found['timestamp']}".strip()
        if _HTML.fullmatch(found["content"]):
            found["content"] = html.unescape(_TAG.sub(_line_break_for, found["content"])).strip()
        if "time" in found and "timestamp" in found:
            del found["time"]
        role = self._role(row)
        if chat.is_internal(row) and chat.ROLES.get(fold(role)) != "user":
            self._findings.note("internal notes are left out, since the customer never saw them")
            role = "system"
        return found | {"role": role}

    def _role(self, row: Row) -> str:
        role = row.get(self._chosen["role"], "")
        if self._requester and role:  # it may be named in a conversation's first row only
            if asker := row.get(self._requester):
                self._askers[self._conversation] = as_word(asker)
            return "user" if as_word(role) == self._askers.get(self._conversation) else "assistant"
        return _role_word(self._chosen["role"], role)

    def _is_taken(self, name: str) -> bool:
        """Return whether a column has a meaning already, or the caller said that it is no time."""
        refused = name in ("date", "time") and ("time", "") in self._options.columns
        return refused or name in self._chosen.values()

    def _listing(self) -> str:
        names = [f"{name:.40}" for name in self._written.values()]
        return f"The columns are {', '.join(names[:30])}."

    def _values(self, name: str) -> list[str]:
        return [row[name] for row in self._sample if row.get(name)]

    def _named(self, meaning: str) -> list[str]:
        """List the free columns that have one of a meaning's names, best first."""
        names = [
            n for n in _NAMES[meaning] if n in self._written and n not in self._chosen.values()
        ]
        return [name for name in names if self._values(name)] or names[:1]

    def _choose(self, meaning: str, candidates: Sequence[str]) -> None:
        """Give a meaning to the first candidate, unless the caller has named its column."""
        if meaning in self._chosen:
            return
        self._chosen[meaning] = candidates[0] if candidates else ""
        if len(candidates) > 1 and meaning in ("text", "conversation", "time"):
            chosen, other = (self._written[name] for name in candidates[:2])
            self._findings.note(
                f'the {meaning} is read from "{chosen}"; for another column, pass '
                f'--column "{meaning}={other}"'
            )

    def _role_columns(self) -> list[str]:
        """List the columns that may name the writer: those of roles, then those of names."""

        def roles(name: str) -> set[str | None]:
            words = [fold(as_word(_role_word(name, value))) for value in self._values(name)]
            known = [chat.ROLES[word] for word in words if word in chat.ROLES]
            return set(known) if 2 * len(known) > len(words) else set()

        vague = ("type", "messagetype", "direction", *_FLAGS)
        names = [n for n in self._named("role") if n not in vague or roles(n)]
        if any(self._options.speakers):
            wanted = {as_word(name) for group in self._options.speakers for name in group}
            holding = [n for n in self._written if wanted & set(map(as_word, self._values(n)))]
            return [name for name in names if name in holding] or holding or names
        return sorted(names, key=lambda name: ("user" not in roles(name), not roles(name)))

    def _guess_conversation(self) -> list[str]:
        """Fall back on the "id" column, or none. Raise if another groups the rows like ids."""
        if "conversation" in self._chosen:
            return []
        for name in self._written.keys() - self._chosen.values():
            values = self._values(name)
            is_like_an_id = name != "id" and _LIKE_AN_ID.search(name)
            if is_like_an_id and not _OF_A_PERSON.search(name) and 1 < len({*values}) < len(values):
                written = self._written[name]
                raise FormatError(
                    f'the column "{written}" may tell conversations apart. If it does, pass '
                    f'--column "conversation={written}"; if all rows are one conversation, pass '
                    "--column conversation="
                )
        ids = self._values("id")
        if ids and (len(set(ids)) < len(self._sample) or len(ids) == 1):
            self._findings.note('the "id" column is read as the conversation')
            return ["id"]
        if len(self._sample) > 1:
            self._findings.note(
                "no column names the conversation, so all rows are read as one; "
                "if one does, pass --column conversation=NAME"
            )
        return []

    def _is_constant_in_a_conversation(self, name: str) -> bool:
        pairs = {(row.get(self._chosen["conversation"]), row[name]) for row in self._sample}
        return len(pairs) == len({conversation for conversation, _ in pairs})

    def _guess_time(self) -> list[str]:
        """List the columns of unknown names whose values are times."""
        if "time" in self._chosen or self._written.keys() & {"date", "time"}:
            return []
        free = [name for name in self._written if name not in self._chosen.values()]
        found = [name for name in free if self._holds_times(name)]
        if len(found) == 1:
            self._findings.note(f'the time is read from "{self._written[found[0]]}"')
        return found

    def _holds_times(self, name: str) -> bool:
        values = self._values(name)[:5]
        if not values or not (_LIKE_A_TIME.search(name) or all(":" in v for v in values)):
            return False
        for times in (Times(order="dmy"), Times(order="mdy")):
            with suppress(UnreadableTimeError):
                return all(map(times.parse, values))
        return False

    def _check_speakers(self) -> None:
        """Raise if the roles are people's names, unless another column names the requester."""
        column = self._chosen["role"]
        counts = Counter(filter(None, map(self._role, self._sample)))
        roles = {}
        for name in counts:
            with suppress(BadRecordError):
                roles[name] = chat.role_of(name, self._options.speakers)
        unknown = [name for name in counts if name not in roles]
        are_few = 4 * sum(counts[name] for name in unknown) <= len(self._sample) + 3
        if not unknown or (are_few and "user" in roles.values()):
            return  # a stray value is reported with its line
        for name in _REQUESTER:
            speaks = any(row.get(name) and row[name] == row.get(column) for row in self._sample)
            if speaks and name != column:
                self._requester = name
                self._findings.note(f'whoever "{self._written[name]}" names is read as the user')
                return
        listed = ", ".join(f"{name:.40}" for name in unknown[:_MOST_NAMES_LISTED])
        raise FormatError(
            f'the column "{self._written[column]}" holds names that are not roles: {listed}. Say '
            "who is the user with --user-is NAME, or who answers with --agent-is NAME"
        )
