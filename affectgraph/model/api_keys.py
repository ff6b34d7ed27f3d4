"""Find API keys and tokens, with Kingfisher's maintained rule set.

Only its scanner is used, which is offline. Its validator, which calls the providers, never is.
"""

import re
import threading
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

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
_NAMED = re.compile(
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
        yield from (found.span(1) for found in _NAMED.finditer(text))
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
