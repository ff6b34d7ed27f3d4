"""Separate a person's own words from what they pasted. Logs and code are never their feeling."""

import re

_FENCED = re.compile(r"(```|~~~).*?(?:\1|\Z)", re.DOTALL)
_ASIDE = re.compile(r"https?://\S+|\[(?:Image|Pasted text) #\d+[^\]\n]{0,40}\]")
_PASTED = re.compile(
    r"""^(?:\s{4}|\t|\s*(?:
        [$>❯➜|│┌└├╭╰─⎿⏺●✓✗✘]|//|\#{1,4}\s|@@|[+-]{3}|={3}|[{}]|</?[a-z][\w-]*[\s>]
        |\[?\d{2,4}[-/:]\d\d[-/:]\d\d
        |\[?(?:ERROR|WARN(?:ING)?|INFO|DEBUG|FATAL|FAIL(?:ED)?|PASS|TRACE|CRITICAL)\b
        |npm\ ERR!
        |(?:[\w.]*(?:Error|Exception)|error|fatal|panic|warning|hint)(?:\[\w+\])?:\s
        |Traceback\ \(|File\ "|at\ \S+\ ?\(|\S+\.\w+:\d+[:\s]
    ))""",
    re.VERBOSE,
)
_SYMBOL = re.compile(r"[{}\[\]<>=;/\\|_&$]")
_TECHNICAL = re.compile(
    r"`[^`]|\w/\w+[/.]\w|\w\.(?:py|js|ts|tsx|go|rs|java|json|ya?ml|toml|md|sql|sh)\b|\w\(\)"
    r"|\b[a-z]+_[a-z]+|\b[a-z]+[A-Z][a-z]+|\s--\w|\b(?:git|npm|pip|docker|PR|API|CI|commit|branch)\b"
)
_TROUBLE = re.compile(
    r"\bstill\b[^.\n]{0,30}\b(?:fail|broken|wrong|not\b|no\b|see|get|show|the same|happen)"
    r"|(?:n['’]t|\bnot) (?:work|compil|build|start|load)|\bsame (?:error|issue|problem)"
    r"|\b(?:happened|broke|failed|failing) again|\b(?:is|are|now|has|keeps?) (?:broken|failing)"
    r"|\bi(?: would have|['’]d have)? expected"
    r"|\bi(?:['’]m| am)? (?:now )?get(?:ting)? (?:an? |this )?err"
    r"|^\W{0,6}(?:error|fatal|panic|fail(?:ed)?|traceback)\b|\w(?:Error|Exception): "
    r"|\b(?:permission|access)\b.{0,60}\bdenied|\bexit (?:code|status) [1-9]"
    r"|还是(?:不|没|报错|一样|失败|挂)|又(?:报错|失败|挂了|坏了)|报错了|跑不(?:起来|通)",
    re.IGNORECASE | re.MULTILINE,
)
_MARKS = re.compile(
    r"^\s*(?:[-*•]|\d+[.)])\s+|\*\*|(?<=\])\([^)\s]{1,300}\)|\[(?=[^\]]{1,99}\]\()|\](?=\()"
)
_STOP = re.compile(r"(?<=[.!?])(?<!\be\.g\.)(?<!\bi\.e\.)(?<!\bvs\.)\s+|(?<=[。！？])")
_KEPT = 20_000
FILE_NAME = re.compile(
    r"(?<![\w./-])[\w./-]{0,200}[A-Za-z_][\w-]{1,60}\.[a-z]{1,5}(?![\w(])", re.ASCII
)


def own_words(text: str) -> str:
    return " ".join(_own_lines(text))


def sentences(text: str, *, code: bool = False) -> list[str]:
    """The sentences of a text, without Markdown's marks. With `code`, as an agent writes them."""
    start = text[:6000].replace("’", "'")
    lines = _FENCED.sub("\n", start).splitlines() if code else _own_lines(start)
    plain = (_MARKS.sub("", line) for line in lines if not line.lstrip().startswith(("#", "|")))
    return [part.strip() for line in plain for part in _STOP.split(line) if part.strip()]


def _own_lines(text: str) -> list[str]:
    if len(text) > 2 * _KEPT:
        text = f"{text[:_KEPT]}\n{text[-_KEPT:]}"
    lines = _ASIDE.sub("", _FENCED.sub("\n", text.strip())).splitlines()
    kept = (
        line.strip()
        for line in lines
        if not _PASTED.match(line) and len(_SYMBOL.findall(line)) <= 2 + len(line) / 10
    )
    return list(filter(None, kept))


def reports_trouble(text: str) -> bool:
    """Whether it says, or pastes, that something failed. That holds however calmly it is put."""
    return bool(_TROUBLE.search(text[:4000]))


def is_technical(text: str) -> bool:
    return bool(_TECHNICAL.search(text[:2000]))
