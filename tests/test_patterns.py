"""No pattern takes more than linear time, so no message can hold up a hook."""

import ast
import importlib
import re
import time
from collections import deque
from pathlib import Path
from re import _parser

import affectgraph

PACKAGE = Path(affectgraph.__file__).parent
SOURCES = {
    ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts): path.read_text("utf-8")
    for path in sorted(PACKAGE.rglob("*.py"))
}
EVERYTHING = "\n".join(SOURCES.values())
RUNS = [*" \n\taA1.-_<[({`\"'/\\:,@#=*!|好，。", "a ", "a.", "a\n", "1 ", " \n", "a-", "a/", "\r\n"]
SHORT, GROWTH = 500, 6


def compiled_in(value):
    if isinstance(value, re.Pattern):
        yield value
    elif isinstance(value, dict | list | tuple):
        for item in [*value, *value.values()] if isinstance(value, dict) else value:
            yield from compiled_in(item)


def patterns():
    """Yield each pattern's name, and the call that the package makes with it."""
    seen = set()
    for module, source in SOURCES.items():
        if module.endswith(("__main__", "graph.sftp")):
            continue
        for name, value in vars(importlib.import_module(module.removesuffix(".__init__"))).items():
            for pattern in set(compiled_in(value)) - seen:
                seen.add(pattern)
                where = source if name.startswith("_") else EVERYTHING
                uses = set(re.findall(rf"\b{name}\b(?! =)(\.\w+)?", where))
                yield f"{module}.{name}", call_of(pattern, {use[1:] for use in uses})
        for node in ast.walk(ast.parse(source)):
            called = ast.unparse(node.func) if isinstance(node, ast.Call) else ""
            is_inline = called.startswith("re.") and called not in ("re.escape", "re.compile")
            if is_inline and node.args and isinstance(node.args[0], ast.Constant):
                yield (
                    f"{module}:{node.lineno}",
                    call_of(re.compile(node.args[0].value), {called[3:]}),
                )


def call_of(pattern, methods):
    if methods and methods <= {"match", "fullmatch"}:
        return pattern, pattern.fullmatch if "fullmatch" in methods else pattern.match
    return pattern, lambda text: deque(pattern.finditer(text), 0)


def literals(parsed):
    """Yield the runs of plain characters in a parsed pattern, which let a match get under way."""
    run = ""
    for item in parsed if isinstance(parsed, _parser.SubPattern | list | tuple) else ():
        if isinstance(item, tuple) and item and item[0] is _parser.LITERAL:
            run += chr(item[1])
        else:
            yield run
            yield from literals(item)
            run = ""
    yield run


def attacks(pattern):
    """Yield a start, and what to repeat after it."""
    words = list(
        dict.fromkeys(filter(None, literals(_parser.parse(pattern.pattern, pattern.flags))))
    )
    yield from (("", run) for run in RUNS)
    for word in words[:: len(words) // 12 + 1]:
        yield from [("", word), ("", f"{word} "), *((word, run) for run in " \na1")]


def seconds(call, start, run, size):
    text = start + run * (size // len(run)) + "\0"
    began = time.thread_time()
    call(text)
    return time.thread_time() - began


def grows_faster_than_its_input(call, start, run):
    """Six times the text takes six times as long if it is linear, and 36 times if quadratic."""
    if seconds(call, start, run, SHORT) < 5e-5:
        return False
    sizes = (SHORT, SHORT * GROWTH)
    short, long = (min(seconds(call, start, run, size) for _ in "abc") for size in sizes)
    return long > 3 * GROWTH * short


def superlinear(found):
    for name, (pattern, call) in found:
        for start, run in attacks(pattern) if isinstance(pattern.pattern, str) else ():
            if grows_faster_than_its_input(call, start, run):
                yield name, start, run
                break


def test_every_pattern_is_linear():
    found = list(patterns())
    assert len(found) > 100
    assert list(superlinear(found)) == []


def test_a_quadratic_pattern_is_noticed():
    slow = call_of(re.compile(r"^\s*x", re.MULTILINE), {"search"})
    assert list(superlinear([("slow", slow)])) == [("slow", "", "\n")]
