"""Parse and check constraints such as `"< 0.01"`. They are never evaluated as code."""

import math
import operator
import re
from collections.abc import Callable, Mapping
from typing import Any

from affectgraph.errors import InvalidInputError

_COMPARE: dict[str, Callable[[Any, Any], bool]] = {
    "<=": operator.le,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    ">": operator.gt,
    "=": operator.eq,
}
_FORM = re.compile(r"(<=|>=|==|!=|<|>|=)?\s*([\w.+\-%/:@][\w .+\-%/:@]*)")


def _value(raw: object) -> float | str:
    """Read a number or a percentage, or else lower-case text."""
    text = str(raw).strip().lower()
    try:
        number = float(text[:-1]) / 100 if text.endswith("%") else float(text)
    except ValueError:
        return text
    return number if math.isfinite(number) else text


def parse(name: str, text: str) -> tuple[str, float | str]:
    """Return a constraint's comparison and value. Only a number can be ordered."""
    if match := _FORM.fullmatch(text.strip()):
        sign = match[1] or "=="
        value = _value(match[2])
        if isinstance(value, float) or sign in ("==", "=", "!="):
            return sign, value
    raise InvalidInputError(
        f"The constraint {name!r} is malformed: {text!r:.80}. Write a comparison with a number, "
        'such as "< 0.01", or a plain value, such as "positive".'
    )


def violations(constraints: Mapping[str, str], facts: Mapping[str, object]) -> list[str]:
    """Describe each constraint that a fact contradicts. One with no fact is not judged."""
    found = []
    for name in sorted(constraints.keys() & facts.keys()):
        sign, wanted = parse(name, constraints[name])
        actual = _value(facts[name])
        holds = _COMPARE[sign](actual, wanted) if type(actual) is type(wanted) else sign == "!="
        if not holds:
            found.append(f"{name} is {facts[name]}, not {constraints[name]}")
    return found
