"""Find card numbers, CVVs, IBANs, and social security and 身份证 numbers in a text.

A number is known by its checksum, or by the words before it. One that follows a word such as
"order", or answers a question for such a number, is kept: one in ten long numbers passes a card's
checksum. One that only the checksum speaks against keeps its last four digits.
"""

import re
import unicodedata
from collections.abc import Iterator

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
