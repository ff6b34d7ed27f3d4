"""Redact keys, passwords and personal numbers before storing. It goes by shape, so it can miss.

Only its scanner is used, which is offline. Its validator, which calls the providers, never is.

A number is known by its checksum, or by the words before it. One that follows a word such as
"order", or answers a question for such a number, is kept: one in ten long numbers passes a card's
checksum. One that only the checksum speaks against keeps its last four digits.
"""

import re
import threading
import unicodedata
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from affectgraph.model.text import visible

# Find API keys and tokens, with Kingfisher's maintained rule set.

if TYPE_CHECKING:
    from kingfisher_sdk import Scanner

_LONG_TOKEN = re.compile(r"[\w+/=.:~-]{16,}", re.ASCII)
_HAS_DIGIT = re.compile(r"\d")
# The rule set is made for source code, and wants a checksum or the provider's name for some keys.
# These shapes need neither, so they also find a key that was cut short or pasted alone.
_SHAPES = re.compile(
    r"""-----BEGIN[ A-Z]{0,30}PRIVATE\ KEY[ A-Z]{0,10}-----.*?(?:-----END[ A-Z]{0,50}-----|\Z)
    | (?<![A-Za-z0-9])(?:
        sk-(?=[\w-]{0,200}[\dA-Z]|[a-z]{20})[\w-]{20,}  # OpenAI, Anthropic and their imitators
        | (?:[sr]k_(?:live|test)|whsec|gh[pousr]|github_pat)_\w{16,}
        | xox[abeprs]-[\w-]{10,} | glpat-[\w-]{20,} | pypi-[\w-]{40,}
        | (?:AKIA|ASIA)[A-Z0-9]{16} | AIza[\w-]{30,} | ya29\.[\w-]{20,}
        | (?:hf|npm|gsk)_[A-Za-z0-9]{30,}
        | \w{3}\dQ~[\w~.-]{30,}                         # Azure's client secrets
        | (?<![\w-])eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*     # JSON Web Token
    )
    | (?<!\d)\d{6,12}:A[\w-]{30,}                       # Telegram
    | (?<=/api/webhooks/)\d{15,22}/[\w-]{40,}           # Discord
    | (?<=[?&]sig=)[\w%+/=]{30,}                        # a signed address""",
    re.VERBOSE | re.DOTALL | re.ASCII,
)
_NAMED_KEY = re.compile(
    r"""(?:_(?:KEY|PAT|AUTH|CREDENTIALS?)|(?:[Aa]ccount|[Aa]ccess|[Ss]ubscription|[Aa]uth)[_-]?[Kk]ey)
    \\?["']?\ ?[=:]\ ?\\?["']?(?=[^\s"']{0,60}\d|[A-Za-z]{24})(?![/~.])([\w.+/=~-]{16,})""",
    re.VERBOSE | re.ASCII,
)
_loading = threading.Lock()
compiled_rules: Path | None = None
"""The folder that caches the compiled rules. With None, Kingfisher chooses one."""


@cache
def _load_scanner() -> "Scanner":
    from kingfisher_sdk import Rules, Scanner

    return Scanner(Rules(cache_dir=compiled_rules), base64=False, min_entropy=0)


def api_keys(text: str) -> Iterator[tuple[int, int]]:
    """Yield where each key starts and ends. The spans may overlap."""
    long_tokens = _LONG_TOKEN.findall(text)
    if long_tokens or "PRIVATE KEY" in text:
        yield from (found.span() for found in _SHAPES.finditer(text))
        yield from (found.span(1) for found in _NAMED_KEY.finditer(text))
    if not (tokens := [token for token in long_tokens if _HAS_DIGIT.search(token)]):
        return
    with _loading:
        scanner = _load_scanner()
    # Many rules want a space or a quote after the key, where prose has punctuation.
    alone = " \n ".join(token.rstrip(".:") for token in tokens)
    findings = scanner.scan(f"{text}\n {alone} \n".encode("utf-8", "replace"))
    keys = {finding.secret for finding in findings if finding.visible}
    if keys := {key for key in keys if _LONG_TOKEN.fullmatch(key)}:
        longest_first = sorted(keys, key=len, reverse=True)
        found_again = re.finditer("|".join(map(re.escape, longest_first)), text)
        yield from (found.span() for found in found_again)


# Find card numbers, CVVs, IBANs, and social security and 身份证 numbers in a text.

Span = tuple[int, int]

_GAP = r"[ \u00a0\u3000\u2010-\u2014－-]"
_LEAD = (
    r"(?:[\s\"'“*#:：=.(（)）,，-]"
    r"|number|num|no|nr|id|code|is|was|it's|[号號][码碼]?|[是为為]){0,9}\Z"
)


def _before(words: str) -> re.Pattern[str]:
    return re.compile(rf"(?:{words}){_LEAD}", re.IGNORECASE)


_REFERENCES = (
    r"order|ticket|tracking|invoice|ref(?:erence)?|booking|case|shipment|parcel|serial|imei|iccid"
    r"|transaction|confirmation|receipt|sku|rma|part|[订訂工运運][单單]|[单單编編][号號]|快[递遞]|流水|发票|序列"
)
_CARDS = (
    r"(?<!gift )(?<!sim )(?<!loyalty )card|visa|amex|\bcc|(?:[银銀]行|信用|借[记記]|[储儲]蓄)卡"
)
_KEPT, _CARD = _before(_REFERENCES), _before(_CARDS)
_ASKS_FOR_A_REFERENCE = re.compile(
    rf"(?<![a-z])(?:{_REFERENCES})(?:'s)? ?(?:number|no\b|id\b|ref|code|#|[号號编編])|[单單][号號]"
    r"|\b(?:which|what) (?:order|ticket|booking|invoice|parcel)\b|哪[个個笔筆][订訂][单單]",
    re.IGNORECASE,
)
_NAMES_A_CARD = re.compile(rf"{_CARDS}|卡[号號]", re.IGNORECASE)
_LAST_DIGITS = 4
_CHINESE_ID = _before(r"身份[证證]|[证證]件|id card|national id")
_SOCIAL = _before(r"\bssn|social(?: security)?|社[会會]?(?:安全|保障?)")
_DIGITS = re.compile(rf"(?<![\dA-Za-z])(?<!\d\.)\d++(?:{_GAP}{{1,2}}\d++|\.\d{{4}}\b){{0,18}}[Xx]?")
_GROUP = re.compile(r"\d+[Xx]?")
_ISSUER = re.compile(r"2[2-7]|3[04-8]|4|5[0-8]|6|81")
_SSN = re.compile(r"(?!000|666|9)\d{3}-(?!00)\d\d-(?!0000)\d{4}")
_IBAN = re.compile(r"(?<![A-Za-z\d])[A-Za-z]{2} ?\d\d(?:[ \u00a0-]?[A-Za-z\d]){11,30}", re.ASCII)
_CVV = re.compile(
    r"(?:(?<![a-z])(?:cv[vcn]2?|csc)|security code|(?:digits|code|numbers?) on the back"
    r"|安全[码碼]|(?:背面|卡背)的?[后後末]?三位)"
    r"(?: (?:on|of|for) (?:the|my)(?: \w+){1,4}?)?"
    r"(?:[\s\"':：=#)）-]|number|code|is|are|[码碼是为為数數字]){0,9}(\d{3,4})(?!\d)",
    re.IGNORECASE,
)
_AFTER_A_CARD = re.compile(
    r"[\s,;|，]{1,3}(?:exp\w*\W{0,3})?\d\d?[/|-]\d\d(?:\d\d)?[\s,;|，]{1,3}(\d{3,4})(?!\d)"
    r"|[ ,，]{1,2}(\d{3})(?=\W*$)",
    re.IGNORECASE,
)
_SOME_DIGITS = re.compile(r"\d{3}")


def personal_numbers(text: str, question: str = "") -> Iterator[Span]:
    """Yield where each starts and ends. `question` is the agent's message before the text."""
    if not _SOME_DIGITS.search(text):
        return
    yield from (found.span(1) for found in _CVV.finditer(text))
    for found in _IBAN.finditer(text):
        yield from _iban(found)
    for found in _DIGITS.finditer(text):
        groups = [group.span() for group in _GROUP.finditer(text, *found.span())]
        before = text[max(0, found.start() - 60) : found.start()]
        if len(found[0]) >= 9 and not _is_part_of_a_code(found) and not _KEPT.search(before):
            for start, end in _among(text, groups, before):
                if not _may_be_a_reference(text, (start, end), before):
                    yield start, end
                elif _NAMES_A_CARD.search(question) or not _ASKS_FOR_A_REFERENCE.search(question):
                    is_grouped = not text[start:end].isdigit()
                    yield start, end if is_grouped else end - _LAST_DIGITS


def _may_be_a_reference(text: str, span: Span, before: str) -> bool:
    """Return whether a card's checksum is all that marks this number as personal."""
    start, end = span
    number = "".join(_GROUP.findall(text, start, end))
    nearby = text[max(0, start - 200) : end + 200]
    has_cue = _NAMES_A_CARD.search(nearby) or _CVV.search(nearby) or _CHINESE_ID.search(before)
    return len(number) >= 13 and not (
        has_cue or _AFTER_A_CARD.match(text, end) or _is_a_chinese_id(number)
    )


def _is_a_chinese_id(number: str) -> bool:
    from stdnum.cn import ric

    number = unicodedata.normalize("NFKC", number).upper()
    born = re.fullmatch(r"[1-8]\d{5}(?:19|20)\d\d[01]\d[0-3]\d{4}[\dX]", number, re.ASCII)
    return bool(born and ric.calc_check_digit(number) == number[-1])


def _is_part_of_a_code(found: re.Match[str]) -> bool:
    text, (start, end) = found.string, found.span()
    named = re.search(r"[A-Za-z\d][_/-]\Z", text[max(0, start - 2) : start])
    return bool(named or re.match(r"[A-Za-z_]|-[a-f\d]{4}", text[end : end + 5]))


def _among(text: str, groups: list[Span], before: str) -> Iterator[Span]:
    """A run of digits may go on into a date, or a second number. The longest that fits counts."""
    start = groups[0][0]
    for named in (False, True):
        for last in reversed(range(len(groups))):
            end = groups[last][1]
            if _is_personal(unicodedata.normalize("NFKC", text[start:end]), before * named):
                yield start, end
                yield from (
                    [code.span(code.lastindex or 0)]
                    if (code := _AFTER_A_CARD.match(text, end))
                    else ()
                )
                yield from _among(text, groups[last + 1 :], "") if groups[last + 1 :] else ()
                return


def _is_personal(written: str, before: str) -> bool:
    from stdnum import luhn

    groups = _GROUP.findall(written)
    number = "".join(groups).upper()
    if len(number) == 9:
        return bool(_SSN.fullmatch(written) or _SOCIAL.search(before))
    if len(number) in (15, 18) and _CHINESE_ID.search(before):
        return True
    if _is_a_chinese_id(number):
        return True
    if not (13 <= len(number) <= 19 and number.isascii() and number.isdigit()):
        return False
    as_on_a_card = all(len(group) >= 4 for group in groups[:-1])
    return as_on_a_card and bool(
        _CARD.search(before) or (_ISSUER.match(number) and luhn.is_valid(number))
    )


def _iban(found: re.Match[str]) -> Iterator[Span]:
    """The pattern may have run on into the next words."""
    from stdnum import iban

    for end in range(found.start() + 15, found.end() + 1):
        written, after = found.string[found.start() : end], found.string[end : end + 1]
        ends = written[-1].isalnum() and not (after.isascii() and after.isalnum())
        if ends and iban.is_valid(written, check_country=False):
            yield found.start(), end
            return


def has_long_number(text: str) -> bool:
    """Return whether the question before this text could change what is redacted in it."""
    return any(len(found[0]) >= 13 for found in _DIGITS.finditer(text))


# Redact keys, passwords and personal numbers before storing. It goes by shape, so it can miss.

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
