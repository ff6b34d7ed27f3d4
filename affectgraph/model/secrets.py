"""Redact keys, passwords and personal numbers before storing. It goes by shape, so it can miss."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from affectgraph.model.api_keys import api_keys
from affectgraph.model.personal_numbers import personal_numbers
from affectgraph.model.text import visible

REDACTED = "[redacted]"

_NAME = (
    r"(?:api[_-]?key|secret(?:[_-]?(?:access[_-]?)?key)?|private[_-]?key|token|passw(?:or)?d|pwd)"
)
# Each keeps group 1, which says what the secret is, and drops the rest.
_LABELLED = re.compile(
    rf"""(
        (?<=://)[^\s:/@]{{0,100}}:(?=[^\s/]{{1,200}}@)
        | \b(?:Bearer|Authorization:\ Basic)\ (?=[\w.~+/=-]{{16}})
        | (?:{_NAME}|密码|密钥)\\?["']?\ ?(?:[=:：]|是|is\ )\ ?\\?["']?
          (?=[^\s"'(<\[]{{0,60}}\d|[A-Za-z/+]{{24}})(?=[!-~]{{6}})(?![$\[{{<])(?!\d+\b[^\w@])
          (?!/(?:home|usr|tmp|Users|var|opt)/|(?:sha-?\d+|base64)\b|(?-i:[A-Z]+_[A-Z]+_)\w{{1,9}}\b)
        | (?<=[_"'])(?:passw(?:or)?d|secret)(?:=|["']:\ ?["'])(?=[!-~]{{4}})(?![$\[{{<])
    )(?:(?<=:)[^\s/]{{1,200}}(?=@)|[!#-&(-+\--:<-\[\]-~]+)""",
    re.VERBOSE | re.IGNORECASE | re.ASCII,
)
_SECRET_KEY = re.compile(f".*(?:{_NAME}|authorization|cookie)", re.IGNORECASE)
_PERSONAL_KEY = re.compile(
    r"(?i)(?:.*[_ -])?(?:cv[vc]2?|ssn|iban|card[_ -]?n(?:umber|o))|身份证号?|卡号"
)


def redact(text: str, question: str = "") -> str:
    """Remove hidden characters, keys, passwords and personal numbers.

    `question` is the agent's message that the text answers, which may ask for an order number.
    """
    text = without_keys(text)
    spans = [*passwords(text), *personal_numbers(text, question)]
    return _LABELLED.sub(rf"\1{REDACTED}", _blanked(text, spans))


def without_keys(text: str) -> str:
    """Remove hidden characters and the keys that are known by their shape or their name."""
    text = visible(text)
    return _blanked(text, api_keys(text))


def _blanked(text: str, spans: Iterable[tuple[int, int]]) -> str:
    kept, done = [], 0
    for start, end in sorted(spans):
        if start >= done:
            kept += [text[done:start], REDACTED]
        done = max(done, end)
    return "".join([*kept, text[done:]])


def redact_json(value: Any, key: str = "") -> Any:
    if value and type(value) in (str, int) and _PERSONAL_KEY.fullmatch(key[:80]):
        return REDACTED
    if isinstance(value, str):
        return REDACTED if value and len(key) < 80 and _SECRET_KEY.fullmatch(key) else redact(value)
    if isinstance(value, dict):
        return {redact(name): redact_json(item, name) for name, item in value.items()}
    return [redact_json(item) for item in value] if isinstance(value, list) else value


_WORD = r"(?<!/)(?:pass(?:word|phrase|code|wd)|pwd|pw|(?-i:PIN)(?: code)?)"
_CHINESE = r"(?:密码|密碼|口令)"
_QUOTED = (
    r"(?P<quote>\*\*|[`\"'“‘「])(?P<value>[^\s`\"'”’」][^\n`\"'”’」]{2,79}?)(?:\*\*|[`\"'”’」])"
)
_BARE = r"(?P<value>[!#-&*-;=?-Z^-_a-z~]{3,80}?)(?=[.,;:!?)]{0,3}(?:[\s\"'`]|[^\x00-\x7f]|$))"
_WHOSE = r"(?: (?:for|of|to|on|at|in)(?: [^\s,;:]{1,40}){1,5}?)?"

# What says that a password comes next. After the first kind, a plain word that ends the sentence
# is taken too, unless it is one that describes passwords.
_STATED = (
    rf"\b{_WORD}{_WHOSE}(?: (?:is|was|will be|should be)(?: now| still| just)?:?|'s)\s{{1,3}}",
    rf"\b(?:set|changed?|reset|updated?)(?: [\w'-]{{1,30}}){{0,3}} {_WORD}{_WHOSE} to ",
    rf"{_CHINESE}(?:已经?|都|就|还)?(?:是|为|為|改成了?|改为|设为|设置为|设成|换成)[:：]? ?",
    rf"{_CHINESE} ?[:：] ?",
    rf"\b{_WORD}\b[^\n.]{{0,80}}?\bnew one(?: is|'s):? ",
)
_NAMED = (
    rf"\b{_WORD}{_WHOSE}(?:\*\*)? ?(?::|：|=| -|->)(?:\*\*)? ?",
    rf"\b{_WORD} ",
    r"\b(?:user(?:name)?|login|email) ?[:=]? ?\S{1,60}[\s,/]{1,4}pass ?[:= ] ?",
    rf"{_CHINESE} ?",
    r"\b(?:creds|credentials|login)(?: are| is|:) [\w.@-]{1,40}(?: ?/ ?|:)",
    r"\b(?:log|sign)(?:ged|ed)? ?in (?:with|as|using) [\w.@-]{1,40}(?: ?/ ?|:)",
)
_IN_PROSE = [
    (re.compile(lead + value, re.IGNORECASE | re.ASCII), lead in _STATED)
    for lead in (*_STATED, *_NAMED)
    for value in (_QUOTED, _BARE)
]
_AFTERWARDS = re.compile(
    rf"(?<![^\s`\"'])(?P<value>[^\s`\"']{{6,80}})[`\"']? (?:is|as) (?:the|my|your|our)(?: \w+)? {_WORD}\b",
    re.IGNORECASE,
)

_ARGUMENT = r"(?P<quote>[\"'])?(?P<value>(?(quote)[^\n\"']{1,200}|[^\s\"'`;|&]{1,200}))"
_SAME_COMMAND = r"\b[^\n|;&]{0,200}? "
_IN_COMMANDS = [
    re.compile(lead + _ARGUMENT, re.ASCII)
    for lead in (
        rf"\b(?:mysql\w*|mariadb[\w-]*|7z|unrar){_SAME_COMMAND}-p",
        rf"\b(?:sshpass|(?:docker|podman|az|oc|helm registry) login|mongo(?:sh|dump|restore)?"
        rf"|cypher-shell){_SAME_COMMAND}-p ?",
        rf"\bredis-cli{_SAME_COMMAND}(?:-a|--pass) ",
        rf"\b(?:sqlcmd|unzip|zip){_SAME_COMMAND}-P ?",
        rf"\bldap\w+{_SAME_COMMAND}-w ",
        rf"\b(?:curl|http|wget){_SAME_COMMAND}(?:-u ?|--user[ =]|-a |--auth )[\"']?[^\s:]{{1,80}}:",
        r"(?<![\w-])--?(?:[a-z]+-)?(?:password|passwd|passphrase|storepass|keypass|requirepass)[ =]",
        r"(?<![\w-])-pass(?:in|out)? pass:",
        r"\b[A-Z_\d]{0,40}(?:PASSWORD|PASSWD|PASSPHRASE|_PASS|_PWD|SSHPASS)=",
        r"\b[A-Z_\d]{1,40}(?:PASSWORD|_PASS): ",
        r"\bNEO4J_AUTH[=:] ?\w{1,40}/",
        r"\b(?i:identified (?:with \w+ )?by|(?:with|encrypted|login|set) password) (?=')",
        r"\becho (?=[^\n|]{1,200}\| ?(?:sudo -S|(?:sudo )?chpasswd|[^\n|]{0,80}--password-stdin))",
        r";(?i:password|pwd)=",
        r"\bnet user [\w.-]{1,40} ",
    )
]
_IN_COMMANDS.append(re.compile(r"(?i)<(?:password|passwd|pwd)>(?P<value>[^<\n]{1,200})</"))
_MENTIONED = re.compile(
    rf"pass|pw|pin\b|cred|log(?:ged)? ?in|sign(?:ed)? ?in|{_CHINESE}|identified|_auth|sudo -s|net user"
    r"| -[pawu]| --(?:user|auth)",
    re.IGNORECASE,
)

# A variable, a placeholder, a path or code: it stands for a password, and is not one.
_STAND_IN = re.compile(
    r"[$%<\[{(/~-]|\W+$|[x*.]+$|.*(?:\(|://|\.(?:\w{2,4}$|env|[a-z_]{4,}))"
    r"|(?:your|my|the|new|old|db|user|some)?[_-]?(?:pass(?:word)?|pwd|secret)(?:[_-]here)?$"
    r"|(?:str|string|none|null|true|false|optional|secretstr|bcrypt|argon2\w*|sha-?\d+|md5|base64"
    r"|base64-\w+|(?-i:[A-Z]+(?:_[A-Z\d]+)+)|pbkdf2|utf-?8|aes-?\d+|o?auth2|2fa|\d+-\w+)$",
    re.IGNORECASE,
)
_NAME_IN_CODE = re.compile(r"[A-Za-z]+(?:_[A-Za-z]+)+|\w*[pP]assword[A-Za-z]*")
_DESCRIBES = re.compile(
    r"\w*(?:ed|ing|ly|ble|ive|ful|less|ous|al|ent|ant|ary|ory)|wrong|(?:in)?correct|(?:in)?valid|empty"
    r"|blank|weak|strong|short|long|right|fine|good|bad|okay|(?:in)?secure|(?:un)?safe|secret|private"
    r"|public|known|unknown|hidden|shown|sent|set|unset|reset|gone|lost|stolen|same|default|there|here"
    r"|below|above|new|old|stale|random|simple|easy|hard|plain(?:text)?|clear(?:text)?|text|not|that"
    r"|this|what|something|nothing|broken|forgotten|written|given|unique|ready|mine|yours|again|now"
    r"|out|off|too|work|match|expire|one|case-sensitive|\w+-\w+",
    re.IGNORECASE,
)


def passwords(text: str) -> Iterator[tuple[int, int]]:
    """Where each password starts and ends."""
    if not _MENTIONED.search(text):
        return
    for pattern in _IN_COMMANDS:
        for found in pattern.finditer(text):
            if not _STAND_IN.match(found["value"]) and not _is_prose_about_a_flag(found):
                yield found.span("value")
    for pattern, stated in _IN_PROSE:
        for found in pattern.finditer(text):
            if _is_password(found, stated=stated):
                yield found.start("value"), _with_its_marks(text, found.end("value"))
    for found in _AFTERWARDS.finditer(text):
        if _looks_made_up(found["value"]) and not _STAND_IN.match(found["value"]):
            yield found.span("value")


def _is_prose_about_a_flag(found: re.Match[str]) -> bool:
    """As in "the --password flag"."""
    return found["value"].lower().rstrip(".,") in (
        *("flag", "option", "argument", "is", "to", "and", "or", "for", "in", "with", "on", "the"),
    )


def _is_password(found: re.Match[str], *, stated: bool) -> bool:
    value = found["value"]
    if _STAND_IN.match(value) or _NAME_IN_CODE.fullmatch(value):
        return False
    if _looks_made_up(value):
        return True
    if found.groupdict().get("quote"):
        return stated or (
            found[0].split(found["quote"])[0].rstrip()[-1] in ":=" and " " not in value
        )
    ends = re.match(
        r"[.!]?[ \t]*(?:\n|$)|[.,] |[，。]", found.string[found.end() : found.end() + 9]
    )
    labelled = found[0][: -len(value)].endswith(": ")
    return bool(
        (stated or labelled) and ends and len(value) > 3 and not _DESCRIBES.fullmatch(value)
    )


def _looks_made_up(value: str) -> bool:
    """Whether it is unlike a word: it has digits, signs, or capitals inside."""
    if " " in value or len(value) < (4 if value.isdigit() else 5):
        return False
    return bool(re.search(r"\d|[a-z][A-Z]|\w[!@#$%^&*+=?]\w|[a-z]-(?:[a-z]+-){2}", value))


def _with_its_marks(text: str, end: int) -> int:
    """A final ! is more likely the password's than the sentence's."""
    return end + len(text[end : end + 3]) - len(text[end : end + 3].lstrip("!"))
