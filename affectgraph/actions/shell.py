"""Parse a shell command line into the commands that it runs."""

from functools import cache, lru_cache
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from tree_sitter import Language, Node

Words = tuple[str, ...]

_LONGEST = 100_000
_DEEPEST = 3
_SHELLS = ("sh", "bash", "zsh", "dash")
# Programs that run another, each with its options that take a value.
_WRAPPERS: dict[Words, Words] = {
    **{(name,): () for name in ("time", "nohup", "exec", "bunx", "uvx", "rtk")},
    **{(name, "exec"): () for name in ("pnpm", "npm", "yarn", "bundle")},
    **{(name, "run"): () for name in ("poetry", "pipenv", "pdm", "hatch")},
    **{(name, "-m"): () for name in ("python", "python3")},
    ("sudo",): ("-u", "-g"),
    ("env",): ("-u",),
    ("timeout",): ("-s", "-k"),
    ("npx",): ("-p", "--package"),
    ("xargs",): ("-I", "-n", "-P", "-L"),
    ("uv", "run"): ("--with", "--project", "--directory", "--python", "--extra", "--group"),
    ("conda", "run"): ("-n", "--name", "-p", "--cwd"),
}
# Options that take a value, and may stand before a subcommand.
_GLOBAL_OPTIONS = ("-C", "-c", "-R", "-F", "--repo", "--filter", "--dir", "--cwd", "--prefix")


class Command(NamedTuple):
    """One simple command. `words` are unquoted, and `text` is as it was written.

    It `is_filter` if it reads the output of the command before it in a pipeline.
    """

    words: Words
    text: str
    is_filter: bool = False

    @property
    def program(self) -> str:
        """Return the name of the program, without its folder."""
        return self.words[0].rpartition("/")[2]

    @property
    def operands(self) -> Words:
        """Return the arguments that are no options, starting with any subcommand."""
        found: list[str] = []
        for before, word in zip(self.words, self.words[1:], strict=False):
            if not word.startswith("-") and (found or before not in _GLOBAL_OPTIONS):
                found.append(word)
        return tuple(found)

    def layers(self) -> list["Command"]:
        """List this command and each that it wraps, as `sudo` and `uv run` do."""
        found = [self]
        while len(found) <= 2 * _DEEPEST and (inner := _wrapped(found[-1])):
            found.append(self._replace(words=inner))
        return found


def _wrapped(command: Command) -> Words:
    """Return the words of the command that this one runs, if it is a wrapper."""
    for start in ((command.program,), (command.program, *command.words[1:2])):
        if start in _WRAPPERS:
            rest = command.words[len(start) :]
            while rest and (rest[0][:1] in "-0123456789" or "=" in rest[0]):
                rest = rest[2 if rest[0] in _WRAPPERS[start] else 1 :]
            return rest
    return ()


@cache
def _bash() -> "Language":
    """Load the grammar alone. Its package's other imports would take a third of a hook's time."""
    from importlib.machinery import PathFinder
    from importlib.util import module_from_spec

    from tree_sitter import Language

    package = PathFinder.find_spec("tree_sitter_bash")
    folders = package.submodule_search_locations if package else None
    binding = PathFinder.find_spec("tree_sitter_bash._binding", folders)
    if binding is None:
        raise ModuleNotFoundError("No module named 'tree_sitter_bash'")
    return Language(module_from_spec(binding).language())


@lru_cache(maxsize=256)
def commands_in(line: str, depth: int = 0) -> tuple[Command, ...]:
    """List the commands in order, with those in substitutions and in a script for `sh -c`.

    Quoted text, comments and here-documents hold none. Nor does what follows a syntax error.
    """
    from tree_sitter import Parser

    source = line[:_LONGEST].encode("utf-8", "replace")
    waiting = [Parser(_bash()).parse(source).root_node]
    found: list[Command] = []
    while waiting:
        node = waiting.pop()
        if node.is_error:
            found += _command_before_error(node)
            break
        waiting += reversed(node.named_children)
        if node.type == "command" and (command := _command(node)):
            found.append(command)
            if depth < _DEEPEST and (script := _script_of(command.layers()[-1])):
                found += commands_in(script, depth + 1)
    return tuple(found)


def _command_before_error(error: "Node") -> list[Command]:
    """Return the whole commands at the start of a broken line, such as one that was cut short."""
    found: list[Command] = []
    for child in error.children:
        if child.type in ("<<", "<<-", '"', "'"):
            break
        if child.type in ("command", "list", "pipeline", "redirected_statement"):
            found += () if child.has_error else commands_in(_text(child), _DEEPEST)
    return found


def _command(node: "Node") -> Command | None:
    name = node.child_by_field_name("name")
    if name is None or name.is_missing:
        return None
    words = tuple(map(_unquoted, [name, *node.children_by_field_name("argument")]))
    whole = node.parent if node.parent and node.parent.type == "redirected_statement" else node
    is_filter = whole.prev_sibling is not None and whole.prev_sibling.type in ("|", "|&")
    return Command(words, _text(node), is_filter) if words[0] else None


def _script_of(command: Command) -> str:
    """Return the script that a shell or `eval` is given to run, if any."""
    if command.program == "eval":
        return " ".join(command.words[1:])
    for option, script in zip(command.words, command.words[1:], strict=False):
        if command.program in _SHELLS and option[:1] == "-" and option.endswith("c"):
            return script
    return ""


def _text(node: "Node") -> str:
    return (node.text or b"").decode("utf-8", "replace")


def _unquoted(node: "Node") -> str:
    if node.type in ("command_name", "concatenation"):
        return "".join(map(_unquoted, node.children))
    if node.type == "string":
        return _text(node)[1:-1].replace('\\"', '"')
    return _text(node)[1:-1] if node.type == "raw_string" else _text(node).replace("\\", "")


def branch_after(command: Command, branch: str) -> str:
    """Return the git branch that a command leaves checked out, or "" if that cannot be told."""
    operands = command.operands
    if command.program != "git" or operands[:1] not in (("checkout",), ("switch",)):
        return branch
    if "--" in command.words or "." in operands or "-C" in command.words[:2]:
        return branch
    is_plain = len(operands) > 1 and "$" not in operands[1] and "--detach" not in command.words
    return operands[1] if is_plain else ""
