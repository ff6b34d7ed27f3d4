"""Redact keys, passwords and personal numbers before storing. It goes by shape, so it can miss.

`redact` blanks what three finders yield, each of which follows its own patterns below:

- `_api_keys` uses Kingfisher's offline scanner, never its validator, which calls the providers.
- `_personal_numbers` goes by a checksum, or by the words before a number. One that follows a word
  such as "order", or answers a question for such a number, is kept: one in ten long numbers passes
  a card's checksum. One that only the checksum speaks against keeps its last four digits.
- `_passwords` goes by the sentence or command around a password.
"""

import re
import threading
import unicodedata
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Any

from affectgraph.model.text import visible

if TYPE_CHECKING:
    from kingfisher_sdk import Scanner

Span = tuple[int, int]
"""Where a secret starts and ends."""

REDACTED = "[redacted]"

_SECRET_NAME = (
    r"(?:api[_-]?key|secret(?:[_-]?(?:access[_-]?)?key)?|private[_-]?key|token|passw(?:or)?d|pwd)"
)
# Each keeps group 1, which says what the secret is, and drops the rest.
_LABELLED = re.compile(
    rf"""(
        (?<=://)[^\s:/@]{{0,100}}:(?=[^\s/]{{1,200}}@)
        | \b(?:Bearer|Authorization:\ Basic)\ (?=[\w.~+/=-]{{16}})
        | (?:{_SECRET_NAME}|密码|密钥)\\?["']?\ ?(?:[=:：]|是|is\ )\ ?\\?["']?
          (?=[^\s"'(<\[]{{0,60}}\d|[A-Za-z/+]{{24}})(?=[!-~]{{6}})(?![$\[{{<])(?!\d+\b[^\w@])
          (?!/(?:home|usr|tmp|Users|var|opt)/|(?:sha-?\d+|base64)\b|(?-i:[A-Z]+_[A-Z]+_)\w{{1,9}}\b)
        | (?<=[_"'])(?:passw(?:or)?d|secret)(?:=|["']:\ ?["'])(?=[!-~]{{4}})(?![$\[{{<])
    )(?:(?<=:)[^\s/]{{1,200}}(?=@)|[!#-&(-+\--:<-\[\]-~]+)""",
    re.VERBOSE | re.IGNORECASE | re.ASCII,
)
_SECRET_KEY = re.compile(f".*(?:{_SECRET_NAME}|authorization|cookie)", re.IGNORECASE)
_PERSONAL_KEY = re.compile(
    r"(?i)(?:.*[_ -])?(?:cv[vc]2?|ssn|iban|card[_ -]?n(?:umber|o))|身份证号?|卡号"
)


def redact(text: str, question: str = "") -> str:
    """Remove hidden characters, keys, passwords and personal numbers.

    `question` is the agent's message that the text answers, which may ask for an order number.
    """
    text = without_keys(text)
    spans = [*_passwords(text), *_personal_numbers(text, question)]
    return _LABELLED.sub(rf"\1{REDACTED}", _blanked(text, spans))


def without_keys(text: str) -> str:
    """Remove hidden characters and the keys that are known by their shape or their name."""
    text = visible(text)
    return _blanked(text, _api_keys(text))


def _blanked(text: str, spans: Iterable[Span]) -> str:
    """Replace the spans, which may overlap, with `REDACTED`."""
    kept, done = [], 0
    for start, end in sorted(spans):
        if start >= done:
            kept += [text[done:start], REDACTED]
        done = max(done, end)
    return "".join([*kept, text[done:]])


def redact_json(value: Any, key: str = "") -> Any:
    """Redact every string in a JSON value, and whole values whose key names a secret."""
    if value and type(value) in (str, int) and _PERSONAL_KEY.fullmatch(key[:80]):
        return REDACTED
    if isinstance(value, str):
        return REDACTED if value and len(key) < 80 and _SECRET_KEY.fullmatch(key) else redact(value)
    if isinstance(value, dict):
        return {redact(name): redact_json(item, name) for name, item in value.items()}
    return [redact_json(item) for item in value] if isinstance(value, list) else value


def has_long_number(text: str) -> bool:
    """Return whether the question before this text could change what is redacted in it."""
    return any(len(found[0]) >= 13 for found in _DIGITS.finditer(text))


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


def _api_keys(text: str) -> Iterator[Span]:
    """Find API keys, tokens and private keys."""
    long_tokens = _LONG_TOKEN.findall(text)
    if long_tokens or "PRIVATE KEY" in text:
        yield from (found.span() for found in _SHAPES.finditer(text))
        yield from (found.span(1) for found in _NAMED_KEY.finditer(text))
    tokens = [token for token in long_tokens if _HAS_DIGIT.search(token)]
    if not tokens:
        return
    with _loading:
        scanner = _load_scanner()
    # Many rules want a space or a quote after the key, where prose has punctuation.
    alone = " \n ".join(token.rstrip(".:") for token in tokens)
    findings = scanner.scan(f"{text}\n {alone} \n".encode("utf-8", "replace"))
    keys = {one.secret for one in findings if one.visible and _LONG_TOKEN.fullmatch(one.secret)}
    if keys:
        longest_first = sorted(keys, key=len, reverse=True)
        found_again = re.finditer("|".join(map(re.escape, longest_first)), text)
        yield from (found.span() for found in found_again)


_SEPARATOR = r"[ \u00a0\u3000\u2010-\u2014－-]"
_FILLER = (
    r"(?:[\s\"'“*#:：=.(（)）,，-]"
    r"|number|num|no|nr|id|code|is|was|it's|[号號][码碼]?|[是为為]){0,9}\Z"
)


def _cue(words: str) -> re.Pattern[str]:
    """Compile a pattern for a text that ends in one of these words, and perhaps some filler."""
    return re.compile(rf"(?:{words}){_FILLER}", re.IGNORECASE)


_REFERENCES = (
    r"order|ticket|tracking|invoice|ref(?:erence)?|booking|case|shipment|parcel|serial|imei|iccid"
    r"|transaction|confirmation|receipt|sku|rma|part|[订訂工运運][单單]|[单單编編][号號]|快[递遞]|流水|发票|序列"
)
_CARDS = (
    r"(?<!gift )(?<!sim )(?<!loyalty )card|visa|amex|\bcc|(?:[银銀]行|信用|借[记記]|[储儲]蓄)卡"
)
_REFERENCE_CUE, _CARD_CUE = _cue(_REFERENCES), _cue(_CARDS)
_ASKS_FOR_A_REFERENCE = re.compile(
    rf"(?<![a-z])(?:{_REFERENCES})(?:'s)? ?(?:number|no\b|id\b|ref|code|#|[号號编編])|[单單][号號]"
    r"|\b(?:which|what) (?:order|ticket|booking|invoice|parcel)\b|哪[个個笔筆][订訂][单單]",
    re.IGNORECASE,
)
_NAMES_A_CARD = re.compile(rf"{_CARDS}|卡[号號]", re.IGNORECASE)
_LAST_DIGITS = 4
_CHINESE_ID_CUE = _cue(r"身份[证證]|[证證]件|id card|national id")
_SSN_CUE = _cue(r"\bssn|social(?: security)?|社[会會]?(?:安全|保障?)")
_DIGITS = re.compile(
    rf"(?<![\dA-Za-z])(?<!\d\.)\d++(?:{_SEPARATOR}{{1,2}}\d++|\.\d{{4}}\b){{0,18}}[Xx]?"
)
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


def _personal_numbers(text: str, question: str = "") -> Iterator[Span]:
    """Find card numbers, CVVs, IBANs, and social security and 身份证 numbers."""
    if not _SOME_DIGITS.search(text):
        return
    yield from (found.span(1) for found in _CVV.finditer(text))
    for found in _IBAN.finditer(text):
        yield from _iban(found)
    for found in _DIGITS.finditer(text):
        groups = [group.span() for group in _GROUP.finditer(text, *found.span())]
        before = text[max(0, found.start() - 60) : found.start()]
        if (
            len(found[0]) >= 9
            and not _is_part_of_a_code(found)
            and not _REFERENCE_CUE.search(before)
        ):
            for start, end in _personal_in_run(text, groups, before):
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
    has_cue = _NAMES_A_CARD.search(nearby) or _CVV.search(nearby) or _CHINESE_ID_CUE.search(before)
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


def _personal_in_run(text: str, groups: list[Span], before: str) -> Iterator[Span]:
    """Find the longest personal numbers in a run of digit groups, which may go on into a date."""
    for cue, last in product(("", before), reversed(range(len(groups)))):
        start, end = groups[0][0], groups[last][1]
        if _is_personal(unicodedata.normalize("NFKC", text[start:end]), cue):
            yield start, end
            if code := _AFTER_A_CARD.match(text, end):
                yield code.span(code.lastindex or 0)
            yield from _personal_in_run(text, groups[last + 1 :], "")
            return


def _is_personal(written: str, before: str) -> bool:
    """Return whether a number is personal, by its checksum or by the words before it."""
    from stdnum import luhn

    groups = _GROUP.findall(written)
    number = "".join(groups).upper()
    if len(number) == 9:
        return bool(_SSN.fullmatch(written) or _SSN_CUE.search(before))
    if (len(number) in (15, 18) and _CHINESE_ID_CUE.search(before)) or _is_a_chinese_id(number):
        return True
    if not (13 <= len(number) <= 19 and number.isascii() and number.isdigit()):
        return False
    as_on_a_card = all(len(group) >= 4 for group in groups[:-1])
    has_checksum = _ISSUER.match(number) and luhn.is_valid(number)
    return as_on_a_card and bool(has_checksum or _CARD_CUE.search(before))


def _iban(found: re.Match[str]) -> Iterator[Span]:
    """Find the valid IBAN at the start of a match, which may have run on into the next words."""
    from stdnum import iban

    for end in range(found.start() + 15, found.end() + 1):
        written, after = found.string[found.start() : end], found.string[end : end + 1]
        ends = written[-1].isalnum() and not (after.isascii() and after.isalnum())
        if ends and iban.is_valid(written, check_country=False):
            yield found.start(), end
            return


_PASSWORD = r"(?<!/)(?:pass(?:word|phrase|code|wd)|pwd|pw|(?-i:PIN)(?: code)?)"
_PASSWORD_ZH = r"(?:密码|密碼|口令)"
_QUOTED = (
    r"(?P<quote>\*\*|[`\"'“‘「])(?P<value>[^\s`\"'”’」][^\n`\"'”’」]{2,79}?)(?:\*\*|[`\"'”’」])"
)
_BARE = r"(?P<value>[!#-&*-;=?-Z^-_a-z~]{3,80}?)(?=[.,;:!?)]{0,3}(?:[\s\"'`]|[^\x00-\x7f]|$))"
_WHOSE = r"(?: (?:for|of|to|on|at|in)(?: [^\s,;:]{1,40}){1,5}?)?"

# What says that a password comes next. After the first kind, a plain word that ends the sentence
# is taken too, unless it is one that describes passwords.
_STATED = (
    rf"\b{_PASSWORD}{_WHOSE}(?: (?:is|was|will be|should be)(?: now| still| just)?:?|'s)\s{{1,3}}",
    rf"\b(?:set|changed?|reset|updated?)(?: [\w'-]{{1,30}}){{0,3}} {_PASSWORD}{_WHOSE} to ",
    rf"{_PASSWORD_ZH}(?:已经?|都|就|还)?(?:是|为|為|改成了?|改为|设为|设置为|设成|换成)[:：]? ?",
    rf"{_PASSWORD_ZH} ?[:：] ?",
    rf"\b{_PASSWORD}\b[^\n.]{{0,80}}?\bnew one(?: is|'s):? ",
)
_NAMED = (
    rf"\b{_PASSWORD}{_WHOSE}(?:\*\*)? ?(?::|：|=| -|->)(?:\*\*)? ?",
    rf"\b{_PASSWORD} ",
    r"\b(?:user(?:name)?|login|email) ?[:=]? ?\S{1,60}[\s,/]{1,4}pass ?[:= ] ?",
    rf"{_PASSWORD_ZH} ?",
    r"\b(?:creds|credentials|login)(?: are| is|:) [\w.@-]{1,40}(?: ?/ ?|:)",
    r"\b(?:log|sign)(?:ged|ed)? ?in (?:with|as|using) [\w.@-]{1,40}(?: ?/ ?|:)",
)
_IN_PROSE = [
    (re.compile(lead + value, re.IGNORECASE | re.ASCII), lead in _STATED)
    for lead in (*_STATED, *_NAMED)
    for value in (_QUOTED, _BARE)
]
_AFTERWARDS = re.compile(
    rf"(?<![^\s`\"'])(?P<value>[^\s`\"']{{6,80}})[`\"']? (?:is|as) (?:the|my|your|our)(?: \w+)? {_PASSWORD}\b",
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
_PASSWORD_CUE = re.compile(
    rf"pass|pw|pin\b|cred|log(?:ged)? ?in|sign(?:ed)? ?in|{_PASSWORD_ZH}|identified|_auth|sudo -s|net user"
    r"| -[pawu]| --(?:user|auth)",
    re.IGNORECASE,
)

# A variable, a placeholder, a path or code: it stands for a password, and is not one.
_PLACEHOLDER = re.compile(
    r"[$%<\[{(/~-]|\W+$|[x*.]+$|.*(?:\(|://|\.(?:\w{2,4}$|env|[a-z_]{4,}))"
    r"|(?:your|my|the|new|old|db|user|some)?[_-]?(?:pass(?:word)?|pwd|secret)(?:[_-]here)?$"
    r"|(?:str|string|none|null|true|false|optional|secretstr|bcrypt|argon2\w*|sha-?\d+|md5|base64"
    r"|base64-\w+|(?-i:[A-Z]+(?:_[A-Z\d]+)+)|pbkdf2|utf-?8|aes-?\d+|o?auth2|2fa|\d+-\w+)$",
    re.IGNORECASE,
)
# Prose, as in "the --password flag".
_AFTER_A_FLAG = re.compile(r"(?:flag|option|argument|is|to|and|or|for|in|with|on|the)[.,]*")
_NAME_IN_CODE = re.compile(r"[A-Za-z]+(?:_[A-Za-z]+)+|\w*[pP]assword[A-Za-z]*")
_DESCRIPTION = re.compile(
    r"\w*(?:ed|ing|ly|ble|ive|ful|less|ous|al|ent|ant|ary|ory)|wrong|(?:in)?correct|(?:in)?valid|empty"
    r"|blank|weak|strong|short|long|right|fine|good|bad|okay|(?:in)?secure|(?:un)?safe|secret|private"
    r"|public|known|unknown|hidden|shown|sent|set|unset|reset|gone|lost|stolen|same|default|there|here"
    r"|below|above|new|old|stale|random|simple|easy|hard|plain(?:text)?|clear(?:text)?|text|not|that"
    r"|this|what|something|nothing|broken|forgotten|written|given|unique|ready|mine|yours|again|now"
    r"|out|off|too|work|match|expire|one|case-sensitive|\w+-\w+",
    re.IGNORECASE,
)


def _passwords(text: str) -> Iterator[Span]:
    """Find passwords in commands and in prose."""
    if not _PASSWORD_CUE.search(text):
        return
    for pattern in _IN_COMMANDS:
        for found in pattern.finditer(text):
            value = found["value"]
            if not (_PLACEHOLDER.match(value) or _AFTER_A_FLAG.fullmatch(value.lower())):
                yield found.span("value")
    for pattern, stated in _IN_PROSE:
        for found in pattern.finditer(text):
            if _is_password(found, stated=stated):
                start, end = found.span("value")
                after = text[end : end + 3]  # a final ! is more likely the password's
                yield start, end + len(after) - len(after.lstrip("!"))
    for found in _AFTERWARDS.finditer(text):
        if _looks_made_up(found["value"]) and not _PLACEHOLDER.match(found["value"]):
            yield found.span("value")


def _is_password(found: re.Match[str], *, stated: bool) -> bool:
    """Return whether a value in prose is a password. `stated` says that a sentence gives one."""
    value = found["value"]
    if _PLACEHOLDER.match(value) or _NAME_IN_CODE.fullmatch(value):
        return False
    if _looks_made_up(value):
        return True
    if quote := found.groupdict().get("quote"):
        is_assigned = found[0].split(quote)[0].rstrip().endswith((":", "="))
        return stated or (is_assigned and " " not in value)
    after = found.string[found.end() : found.end() + 9]
    ends_sentence = re.match(r"[.!]?[ \t]*(?:\n|$)|[.,] |[，。]", after)
    announced = stated or found[0][: -len(value)].endswith(": ")
    return bool(announced and ends_sentence and len(value) > 3) and not _DESCRIPTION.fullmatch(
        value
    )


def _looks_made_up(value: str) -> bool:
    """Return whether a value is unlike a word: it has digits, signs, or capitals inside."""
    if " " in value or len(value) < (4 if value.isdigit() else 5):
        return False
    return bool(re.search(r"\d|[a-z][A-Z]|\w[!@#$%^&*+=?]\w|[a-z]-(?:[a-z]+-){2}", value))
