"""Redact keys, tokens and passwords before anything is stored. It goes by shape, so it can miss."""

import re
from typing import Any

from affectgraph.model.passwords import passwords

REDACTED = "[redacted]"

_NAME = (
    r"(?:api[_-]?key|secret(?:[_-]?(?:access[_-]?)?key)?|private[_-]?key|token|passw(?:or)?d|pwd)"
)
_SHAPES = re.compile(
    r"""-----BEGIN[ A-Z]{0,30}PRIVATE\ KEY[ A-Z]{0,10}-----.*?(?:-----END[ A-Z]{0,50}-----|\Z)
    | (?<![A-Za-z0-9])(?:
        sk-(?=[\w-]{0,200}[\dA-Z]|[a-z]{20})[\w-]{20,}  # OpenAI, Anthropic and their imitators
        | [sr]k_(?:live|test)_\w{16,}                   # Stripe
        | gh[pousr]_\w{20,} | github_pat_\w{20,} | glpat-[\w-]{20,}
        | xox[abeprs]-[\w-]{10,}                        # Slack
        | (?:AKIA|ASIA)[A-Z0-9]{16} | AIza[\w-]{30,} | ya29\.[\w-]{20,}
        | (?:hf|npm|gsk)_[A-Za-z0-9]{30,} | pypi-[\w-]{40,}
        | (?<![\w-])eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*     # JSON Web Token
    )""",
    re.VERBOSE | re.DOTALL | re.ASCII,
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


def redact(text: str) -> str:
    text = _SHAPES.sub(REDACTED, text)
    kept, done = [], 0
    for start, end in sorted(passwords(text)):
        kept += [text[done:start], REDACTED] * (start >= done)
        done = max(done, end)
    return _LABELLED.sub(rf"\1{REDACTED}", "".join([*kept, text[done:]]))


def redact_json(value: Any, key: str = "") -> Any:
    if isinstance(value, str):
        return REDACTED if value and len(key) < 80 and _SECRET_KEY.fullmatch(key) else redact(value)
    if isinstance(value, dict):
        return {redact(name): redact_json(item, name) for name, item in value.items()}
    return [redact_json(item) for item in value] if isinstance(value, list) else value
