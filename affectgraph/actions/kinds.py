"""Tell what kind of coding work a command or a file is, and whether a command verifies work."""

import re

from affectgraph.actions.shell import Command


def _table(**names: str) -> dict[str, str]:
    """Map each of the names, which are joined by spaces, to its domain."""
    return {name: domain for domain, joined in names.items() for name in joined.split()}


# Programs and tasks whose success says that the work is sound.
_VERIFIERS = _table(
    testing="pytest unittest jest vitest mocha rspec phpunit tox nox playwright cypress "
    "nextest ctest test tests spec coverage e2e",
    builds="mypy pyright tsc ruff eslint biome golangci-lint clippy flake8 pylint rubocop "
    "shellcheck swiftlint pre-commit prek lint check typecheck types build compile verify vet ci",
)
_RUNNERS = frozenset(
    "npm pnpm yarn bun deno turbo nx cargo go make just mise task mvn gradle gradlew dotnet swift "  # noqa: SIM905
    "xcodebuild mix rake flutter composer".split()
)
_PROGRAMS = _table(
    version_control="git gh glab jj hg",
    builds="npm pnpm yarn bun cargo go make pip uv conda docker dotnet gradle mvn",
    data="psql mysql sqlite3 alembic prisma drizzle-kit dbt duckdb",
)
_ENDINGS = _table(
    docs="md mdx rst adoc txt",
    frontend="tsx jsx vue svelte css scss less html astro",
    data="sql prisma csv ipynb",
    builds="dockerfile makefile justfile lock gradle csproj",
)
_FOLDERS = _table(
    testing="test tests spec specs __tests__ e2e",
    builds=".github .circleci",
    data="migrations alembic",
    frontend="frontend",
)
_NOT_KEPT = ("/tmp/", "/private/", "/var/folders/")
_CLIENTS_OWN = r"/\.(?:claude|codex|gemini)[\w-]{0,40}/(?:plans|projects|memories|tmp)/"
_SETTINGS = ("json", "yaml", "yml", "toml", "ini", "cfg", "lock", "example")
_RUNS_A_FILE = ("sh", "bash", "zsh", "node", "python", "python3")
_NOT_A_RUN = ("--help", "--version", "--list", "--collect-only", "install", "format", "show", "add")


def domain_of_verifier(command: Command) -> str:
    """Return the domain of the test, build or linter that a command runs, if any."""
    inner = command.layers()[-1]
    if any(word in _NOT_A_RUN for word in inner.words[1:4]):
        return ""
    if inner.program in _RUNNERS:
        tasks = inner.operands[:3]
    elif inner.program in _RUNS_A_FILE or inner.program.endswith(".sh"):
        tasks = tuple(word.rpartition("/")[2] for word in inner.words[:2] if "." in word)
    else:
        return "" if inner.program == "test" else _VERIFIERS.get(inner.program, "")
    for task in tasks:
        parts = (task, *re.split(r"[-_:.]", task.lower()))
        domain = next(filter(None, map(_VERIFIERS.get, parts)), None)
        if domain and (inner.program, task) != ("npm", "ci"):
            return domain
    return ""


def domain_of_command(command: Command) -> str:
    """Return the domain of a command's work, or "" if it has none of its own."""
    if domain := domain_of_verifier(command):
        return domain
    inner = command.layers()[-1]
    is_ci = inner.program == "gh" and not {"run", "checks", "workflow"}.isdisjoint(inner.words[:3])
    return "builds" if is_ci else _PROGRAMS.get(inner.program, "")


def domain_of_file(path: str) -> str:
    """Return the domain of an edit to a file. That of plain source code is `coding`."""
    *folders, name = path.replace("\\", "/").lower().split("/")
    parts = name.replace("_", ".").split(".")
    ending = _ENDINGS.get(parts[-1], "")
    if ending != "docs" and not {"test", "tests", "spec"}.isdisjoint(parts[:-1]):
        return "testing"
    in_folder = next(filter(None, map(_FOLDERS.get, reversed(folders[-4:]))), "")
    return ending if ending == "docs" else in_folder or ending or "coding"


def is_code(path: str) -> bool:
    """Return whether an edit to a file calls for a check. Documents and settings do not."""
    stem, _, ending = path.replace("\\", "/").rpartition("/")[2].lower().rpartition(".")
    return bool(stem) and ending not in _SETTINGS and _ENDINGS.get(ending) != "docs"


def is_scratch(path: str, folder: str = "") -> bool:
    """Return whether a file is temporary or the client's own, and not of the work in `folder`."""
    is_inside = bool(folder) and path.startswith(folder.rstrip("/") + "/")
    is_temporary = path.startswith(_NOT_KEPT) and not is_inside
    return is_temporary or bool(re.search(_CLIENTS_OWN, path))
