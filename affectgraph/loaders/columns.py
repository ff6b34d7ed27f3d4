"""Work out what each column of a table means, or say which one is unclear."""

import html
import re
from collections.abc import Sequence
from contextlib import suppress

from affectgraph.errors import FormatError
from affectgraph.loaders import chat
from affectgraph.loaders.base import Findings, as_word, fold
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
_LISTED = 12


def _as_space(tag: re.Match[str]) -> str:
    return "\n" if tag[1] in ("/p", "/div", "br", "/li") else ""


def names_columns(cells: Sequence[str], options: Options) -> int:
    """How many of the cells are known names of columns. It is how a header is found."""
    known = {name for names in _NAMES.values() for name in names}
    known |= {fold(name) for _, name in options.columns if name}
    return len({fold(cell) for cell in cells} & known)


class Columns:
    """Made from a table's header and its first rows. It raises FormatError rather than guess."""

    def __init__(
        self, header: Sequence[str], sample: Sequence[Row], options: Options, findings: Findings
    ) -> None:
        self._written = {fold(name): name for name in header if name}
        self._sample, self._options, self._findings = sample, options, findings
        self._found: dict[str, str] = {}
        for meaning, name in options.columns:
            if name and fold(name) not in self._written:
                raise FormatError(f"there is no column {name!r:.60}. {self._listing()}")
            self._found[meaning] = fold(name)
        self._requester = self._conversation = ""
        self._askers: dict[str, str] = {}
        self._find("text", self._named("text"))
        self._find("role", self._role_columns())
        for meaning in ("text", "role"):
            if not self._found[meaning]:
                what = "each message's text" if meaning == "text" else "who wrote each message"
                raise FormatError(
                    f"no column is known to hold {what}. {self._listing()} "
                    f"Name it with --column {meaning}=NAME"
                )
        self._find("conversation", self._named("conversation") or self._unclear_conversation())
        self._find(
            "time", sorted(self._named("time"), key=self._is_constant) or self._unclear_time()
        )
        for meaning in ("id", "name", "title", "domain", "project", "user"):
            self._find(meaning, self._named(meaning))
        self._check_speakers()

    def message(self, row: Row) -> Row:
        """The row as a plain message."""
        keys = {"text": "content", "time": "timestamp"}
        found = {key: row[key] for key in _PASSED_ON if key in row and not self._used(key)}
        found |= {keys.get(m, m): row.get(name, "") for m, name in self._found.items() if name}
        if "conversation" in found:  # spreadsheets name a group once, in its first row
            self._conversation = found["conversation"] = found["conversation"] or self._conversation
        if self._found["time"] == "时间" and len(found["timestamp"]) < 12:
            found["timestamp"] = f"{row.get('日期', '')} {found['timestamp']}".strip()
        if _HTML.fullmatch(found["content"]):
            found["content"] = html.unescape(_TAG.sub(_as_space, found["content"])).strip()
        if "time" in found and "timestamp" in found:
            del found["time"]
        return found | {"role": self._role(row)}

    def _role(self, row: Row) -> str:
        role = row.get(self._found["role"], "")
        if self._requester and role:  # it may be named in a conversation's first row only
            if asker := row.get(self._requester):
                self._askers[self._conversation] = as_word(asker)
            return "user" if as_word(role) == self._askers.get(self._conversation) else "assistant"
        return _INBOUND.get(role.lower(), role) if self._found["role"] in _FLAGS else role

    def _used(self, name: str) -> bool:
        """A column that the caller says is not the time must not be read as one."""
        refused = name in ("date", "time") and ("time", "") in self._options.columns
        return refused or name in self._found.values()

    def _listing(self) -> str:
        names = [f"{name:.40}" for name in self._written.values()]
        return f"The columns are {', '.join(names[:30])}."

    def _values(self, name: str) -> list[str]:
        return [row[name] for row in self._sample if row.get(name)]

    def _named(self, meaning: str) -> list[str]:
        names = [n for n in _NAMES[meaning] if n in self._written and n not in self._found.values()]
        return [name for name in names if self._values(name)] or names[:1]

    def _find(self, meaning: str, candidates: Sequence[str]) -> None:
        if meaning in self._found:
            return
        self._found[meaning] = candidates[0] if candidates else ""
        if len(candidates) > 1 and meaning in ("text", "conversation", "time"):
            chosen, other = (self._written[name] for name in candidates[:2])
            self._findings.note(
                f'the {meaning} is read from "{chosen}"; for another column, pass '
                f'--column "{meaning}={other}"'
            )

    def _role_columns(self) -> list[str]:
        """Columns of roles come before columns of names."""

        def roles(name: str) -> set[str | None]:
            words = [
                _INBOUND.get(v.lower(), v) if name in _FLAGS else v for v in self._values(name)
            ]
            known = [chat.ROLES[fold(as_word(w))] for w in words if fold(as_word(w)) in chat.ROLES]
            return set(known) if 2 * len(known) > len(words) else set()

        vague = ("type", "messagetype", "direction", *_FLAGS)
        names = [n for n in self._named("role") if n not in vague or roles(n)]
        if any(self._options.speakers):
            wanted = {as_word(name) for group in self._options.speakers for name in group}
            holding = [n for n in self._written if wanted & set(map(as_word, self._values(n)))]
            return [name for name in names if name in holding] or holding or names
        return sorted(names, key=lambda name: ("user" not in roles(name), not roles(name)))

    def _unclear_conversation(self) -> list[str]:
        """An unknown column that groups the rows as ids would is too likely to be passed over."""
        if "conversation" in self._found:
            return []
        for name in self._written.keys() - self._found.values():
            values = self._values(name)
            groups = 1 < len(set(values)) < len(values)
            if (
                groups
                and name != "id"
                and _LIKE_AN_ID.search(name)
                and not _OF_A_PERSON.search(name)
            ):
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

    def _is_constant(self, name: str) -> bool:
        """Whether it is the conversation's own, as a ticket's time of creation is."""
        groups = [row.get(self._found["conversation"]) for row in self._sample]
        return len({*zip(groups, (row[name] for row in self._sample), strict=True)}) == len(
            {*groups}
        )

    def _unclear_time(self) -> list[str]:
        if "time" in self._found or self._written.keys() & {"date", "time"}:
            return []
        free = [name for name in self._written if name not in self._found.values()]
        found = [name for name in free if self._holds_times(name)]
        if len(found) == 1:
            self._findings.note(f'the time is read from "{self._written[found[0]]}"')
        return found

    def _holds_times(self, name: str) -> bool:
        values = self._values(name)[:5]
        if not values or not (_LIKE_A_TIME.search(name) or all(":" in v for v in values)):
            return False
        with suppress(UnreadableTimeError):
            return all(map(Times(order="dmy").parse, values)) or False
        with suppress(UnreadableTimeError):
            return all(map(Times(order="mdy").parse, values))
        return False

    def _check_speakers(self) -> None:
        """People's names do not say who is the user, unless another column names the requester."""
        column, speakers = self._found["role"], self._options.speakers
        names = list(dict.fromkeys(filter(None, map(self._role, self._sample))))
        unknown = [name for name in names if not chat.is_role(name, speakers)]
        strangers = sum(self._role(row) in unknown for row in self._sample)
        has_user = any(chat.role_of(n, speakers) == "user" for n in names if n not in unknown)
        if not unknown or (has_user and 4 * strangers <= len(self._sample) + 3):
            return  # a stray value is reported with its line
        for name in _REQUESTER:
            if name != column and any(
                r.get(name) and r[name] == r.get(column) for r in self._sample
            ):
                self._requester = name
                self._findings.note(f'whoever "{self._written[name]}" names is read as the user')
                return
        listed = ", ".join(f"{name:.40}" for name in unknown[:_LISTED])
        raise FormatError(
            f'the column "{self._written[column]}" holds names that are not roles: {listed}. Say '
            "who is the user with --user-is NAME, or who answers with --agent-is NAME"
        )
