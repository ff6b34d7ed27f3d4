"""Separate a person's own words from what they pasted, and find their sentences and title.

What was pasted, quoted or written by a program is left out, or any web page could plant a rule.
"""

import re
from collections.abc import Iterator
from functools import lru_cache

from affectgraph.model.annotations import Title
from affectgraph.model.events import Event
from affectgraph.model.text import count_words, generic_terms, has_chinese, quote, words_of
from affectgraph.model.tool_calls import PLAN
from affectgraph.understand.patterns import pattern, source

_FENCED = re.compile(r"(```|~~~).*?(?:\1|\Z)", re.DOTALL)
_LINK_OR_ATTACHMENT = re.compile(r"https?://\S+|\[(?:Image|Pasted text) #\d+[^\]\n]{0,40}\]")
_PASTED = re.compile(
    r"""^(?:\s{4}|\t|\s*(?:
        [$>❯➜|│┌└├╭╰─⎿⏺●✓✗✘]|//|\#{1,4}\s|@@|[+-]{3}|={3}|[{}]|</?[a-z][\w-]*[\s>]
        |\[?\d{2,4}[-/:]\d\d[-/:]\d\d|[Ee]xit\ (?:status|code)\ \d
        |\[?(?:ERROR|WARN(?:ING)?|INFO|DEBUG|FATAL|FAIL(?:ED)?|PASS|TRACE|CRITICAL)\b
        |npm\ ERR!
        |(?:[\w.]*(?:Error|Exception)|error|fatal|panic|warning|hint)(?:\[\w+\])?:\s
        |Traceback\ \(|File\ "|at\ \S+\ ?\(|\S+\.\w+:\d+[:\s]
    ))""",
    re.VERBOSE,
)
_SYMBOL = re.compile(r"[{}\[\]<>=;/\\|_&$]")
_MARKDOWN = re.compile(
    r"^\s*(?:[-*•]|\d+[.)])\s+|\*\*|(?<=\])\([^)\s]{1,300}\)|\[(?=[^\]]{1,99}\]\()|\](?=\()"
)
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\be\.g\.)(?<!\bi\.e\.)(?<!\bvs\.)\s+|(?<=[。！？])")
_END_CHARACTERS = 20_000
FILE_NAME = re.compile(
    r"(?<![\w./-])[\w./-]{0,200}[A-Za-z_][\w-]{1,60}\.[a-z]{1,5}(?![\w(])", re.ASCII
)

# Which sentences may teach a lesson.
_MOST_PROSE = 2500
_MOST_SENTENCES = 24
_LEAST_WORDS = 2
_MOST_WORDS = 60
_CLAUSE_WORDS = 6
_HOW_TO = pattern("how_to")
_HANDS_OVER = re.compile(source("hands_over"), re.IGNORECASE | re.MULTILINE)
_BRINGS = pattern("brings")
_OWN_REPORT = re.compile(source("own_report"), re.IGNORECASE | re.DOTALL)
_POINTS_BACK = pattern("points_back")
_QUOTATION = re.compile(
    r'"([^"]{20,})"|“([^“”]{8,})”|「([^「」]{8,})」|(?<!\w)\'([^\']{25,})\'(?!\w)'
)
_HEARSAY = re.compile(source("hearsay"))

# What makes a title.
_TITLE_LENGTH = 80
_LEAD = re.compile(f"^(?:{source('title_lead')}){{1,40}}+", re.IGNORECASE)
_TAIL = re.compile(rf"(?:{source('title_tail')})?[\s.!。！:：,\\]{{0,40}}$", re.IGNORECASE)
_ASKS_FOR = pattern("task")
_FOLDERS = re.compile(r"(?<![\w:/])@?(?:~?/?[\w.-]{1,80}+/){2,20}(?=[\w.-])|(?<!\w)@(?=\w)")
_CLAUSE_END = re.compile(r"[,;:] |[，；]| [-–—(]| (?:and|so|because|but|which|since|instead|by) ")
_HEADING = re.compile(r"^# +(?:(?:Implementation )?Plan: *)?(.{12,120})$", re.MULTILINE)
_COMMIT = re.compile(
    r"""git commit\b[^\n]{0,200}?-a?m ["'](?:\$\(cat <<\W*EOF\W*\n)?([^\n"']{12,})"""
)
_TELLS_ENOUGH = 3
_ERROR_LINE = re.compile(
    r"^.{0,40}\b(?:\w*Error|\w*Exception|error|fatal|panic): .{10,}$", re.MULTILINE
)
_AGENT_PLAN = pattern("agent_plan")
_VAGUE = pattern("vague_title")
_NAMES_WORK = pattern("names_work")
_CHORE = pattern("chore")


def own_words(text: str) -> str:
    """Return the part of a message that a person typed, without pasted code and logs."""
    return " ".join(_own_lines(text))


def sentences(text: str, *, code: bool = False) -> list[str]:
    """Split a text into sentences, without Markdown. `code` keeps the lines that look like code."""
    start = text[:6000].replace("’", "'")
    lines = _FENCED.sub("\n", start).splitlines() if code else _own_lines(start)
    plain = (_MARKDOWN.sub("", line) for line in lines if not line.lstrip().startswith(("#", "|")))
    return [part.strip() for line in plain for part in _SENTENCE_END.split(line) if part.strip()]


@lru_cache(maxsize=128)
def _own_lines(text: str) -> tuple[str, ...]:
    """Return the lines that are not code, logs or links. Cached, as every reader asks for them."""
    if len(text) > 2 * _END_CHARACTERS:
        text = f"{text[:_END_CHARACTERS]}\n{text[-_END_CHARACTERS:]}"
    lines = _LINK_OR_ATTACHMENT.sub("", _FENCED.sub("\n", text.strip())).splitlines()
    prose = (line for line in lines if len(_SYMBOL.findall(line)) <= 2 + len(line) / 10)
    return tuple(line.strip() for line in prose if line.strip() and not _PASTED.match(line))


def typed_sentences(text: str) -> list[str]:
    """List the sentences that a person typed and meant. Only those may teach a lesson."""
    own = _QUOTATION.sub(_unless_a_name, _without_output(_before_any_paste(text.strip())))
    if len(own_words(own)) > _MOST_PROSE:
        return []
    found = (part for one in sentences(own) if _is_own(one) for part in _split_long_chinese(one))
    sized = (one for one in found if _LEAST_WORDS <= count_words(one) <= _MOST_WORDS)
    return list(dict.fromkeys(one for one in sized if "\0" not in one))[:_MOST_SENTENCES]


def spoken_sentences(text: str) -> list[str]:
    """List the first sentences of a message that are not code or logs, long ones in parts."""
    return [part for one in sentences(text) for part in _split_long_chinese(one)][:_MOST_SENTENCES]


def _is_own(sentence: str) -> bool:
    """Return whether a sentence is neither hearsay nor a line of a log."""
    return not (_HEARSAY.search(sentence) or re.match(r"\[[\w:. -]+\] ", sentence))


def _before_any_paste(text: str) -> str:
    """Cut a message where it begins to quote someone else's text."""
    text = text[:20_000]
    opening = re.split(r"(?<=[.!?])\s|[\n。！？]", text, maxsplit=1)[0]
    brings = _BRINGS.search(opening)
    if brings and not _HOW_TO.search(opening[: brings.start()]):
        return ""
    body, _, last = text.rpartition("\n\n")
    if count_words(body) > 15 and len(last) < 200 and _POINTS_BACK.search(last):
        return last
    for found in _HANDS_OVER.finditer(text):
        if _OWN_REPORT.search(text[max(0, found.start() - 30) : found.start() + 4]):
            continue
        rest = text[found.end() :].lstrip()
        # Of code or a log, the end can be seen.
        is_code = rest.startswith("```") or (rest and not own_words(rest.partition("\n")[0]))
        if not is_code or found[0].lstrip().startswith(("#", "<", "-", "=")):
            return text[: found.end()]
    return text


def _without_output(text: str) -> str:
    """Remove the paragraphs that hold a program's output, with the lines of prose among it.

    The first and last lines of the whole message stay, as they are likely to be the user's.
    """
    if "```" in text:
        return text
    kept = []
    for block in re.split(r"\n\s*\n", text):
        lines = [line for line in block.splitlines() if line.strip()]
        # The dot keeps a line's indentation from being stripped.
        if len(lines) < 2 or sum(own_words(f".\n{line}") == "." for line in lines) < 2:
            kept.append(block)
            continue
        first, *_, last = block.strip().splitlines()
        ends = ((first, text.startswith(block)), (last, text.endswith(block)))
        kept.append("\n".join(line for line, is_outermost in ends if is_outermost))
    return "\n\n".join(kept)


def _unless_a_name(quotation: re.Match[str]) -> str:
    """Keep a quoted name. Replace a longer quotation by a mark that rules its sentence out."""
    return quotation[0] if count_words(quotation[0]) <= 3 else "\0"


def _split_long_chinese(sentence: str) -> list[str]:
    """Split a long Chinese sentence, which runs on by commas, into parts."""
    if not has_chinese(sentence) or count_words(sentence) <= 3 * _CLAUSE_WORDS:
        return [sentence]
    parts = [""]
    for clause in re.split(r"(?<=[，；,;])", sentence):
        if count_words(parts[-1]) >= _CLAUSE_WORDS and count_words(clause) >= _CLAUSE_WORDS / 2:
            parts.append("")
        parts[-1] += clause
    return [part.strip("，；,; ") for part in parts]


def best_title(event: Event) -> Title:
    """Pick from an event's words the title that best says what the work was."""
    return max(_title_candidates(event), key=lambda title: title.worth, default=Title())


def _title_candidates(event: Event) -> Iterator[Title]:
    """Yield titles from commit subjects, the agent's plan, or the user's first sentences."""
    if event.name == PLAN:
        yield _as_title(plan_heading(event.text), 2)
    elif event.role == "tool":
        subjects = [] if event.is_error else _COMMIT.findall(event.target or "")
        yield from (_as_title(s, -2 if _CHORE.search(s) else 1) for s in subjects)
    elif event.role == "assistant":
        for sentence in [] if event.data.get("routine") else sentences(event.text, code=True)[:2]:
            if _AGENT_PLAN.match(sentence):
                yield _as_title(_AGENT_PLAN.sub("", sentence), -0.75)
            elif (told := _as_title(sentence, 0)).worth >= _TELLS_ENOUGH:
                yield told._replace(worth=0.5)  # better than a bare paste, and no more
    else:
        text = event.text[:4000]
        yield from (_as_title(heading, 2) for heading in _HEADING.findall(text)[:1])
        for place, sentence in enumerate(sentences(text)[:6]):
            yield _as_title(sentence, -0.6 * place)
        yield from (_as_title(line, -1.5) for line in _ERROR_LINE.findall(text)[:1])
        yield Title(quote(own_words(text) or text, _TITLE_LENGTH), 0.01)


def plan_heading(plan: str) -> str:
    """Return a plan's first line, without its markup."""
    return plan.lstrip().partition("\n")[0].lstrip("# ").removeprefix("Plan:").strip()


def _as_title(sentence: str, bonus: float) -> Title:
    """Strip a sentence to its point, and score it as a title."""
    plain = " ".join(sentence[:400].replace("`", "").split())
    bare = _TAIL.sub("", _FOLDERS.sub("", _LEAD.sub("", plain)))
    text = _shortened(bare.rstrip("?") if _ASKS_FOR.search(sentence[:60]) else bare)
    telling = len(words_of(text) - generic_terms()) / (2 if has_chinese(text) else 1)
    worth = min(telling, 3.5) + bonus + (1.5 if telling and _NAMES_WORK.match(bare) else 0)
    flaws = sum((count_words(text) < 2, text.endswith("…")))
    worth -= flaws + (1.5 if _VAGUE.search(bare) else 0)
    first = text.partition(" ")[0]
    return Title(text[0].upper() + text[1:] if first.isalpha() and first.islower() else text, worth)


def _shortened(text: str) -> str:
    """Cut at the last clause that fits, or else between words."""
    if len(text) <= _TITLE_LENGTH:
        return text
    ends = _CLAUSE_END.finditer(text[: _TITLE_LENGTH + 8])
    if cuts := [end.start() for end in ends if _TITLE_LENGTH // 3 < end.start() <= _TITLE_LENGTH]:
        return text[: cuts[-1]]
    start = text[: _TITLE_LENGTH - 1]
    return (start if has_chinese(start) else start.rpartition(" ")[0] or start) + "…"
