"""Read the settings from their layers.

Highest first: arguments, `AFFECTGRAPH_*` variables, the project's file, the user's, the
organisation's, the defaults.
"""

import logging
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import UTC, tzinfo
from functools import cache
from pathlib import Path
from typing import Any, Literal
from zoneinfo import ZoneInfo

from pydantic import BaseModel, Field, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, EnvSettingsSource, SettingsError

from affectgraph import caller
from affectgraph.errors import InvalidInputError
from affectgraph.model.signals import ADVISING, Rules

PROJECT_FILE = ".affectgraph.toml"
# A project's file arrives with any cloned repository. It may tune the advice given there. It may
# not say whose memory to open, where data goes, what to run, or how anything stored is derived.
_PROJECT_KEYS = ("affect", "timezone")


class Settings(BaseModel, frozen=True, extra="forbid", hide_input_in_errors=True):
    """Every setting, as docs/configuration.md describes them."""

    user: str = "default"
    home: Path = Field(default_factory=lambda: Path(caller.places()["home"]))
    cache: Path = Field(default_factory=lambda: Path(caller.places()["cache"]))
    timezone: str | None = None

    neo4j_uri: str | None = None
    neo4j_username: str = "neo4j"
    neo4j_password: SecretStr | None = None
    neo4j_database: str | None = None

    maven_mirror: str | None = None
    idle_minutes: float = Field(30, ge=0, allow_inf_nan=False)
    resident: bool = True
    short_lived: bool = False
    heap_mb: int = Field(1024, ge=256)
    page_cache_mb: int = Field(96, ge=16)

    encoder: str | None = None
    encoder_path: Path | None = None

    cold_url: str | None = None
    cold_endpoint: str | None = None
    hot_budget: int | None = Field(None, ge=0)
    auto_archive: bool = False
    retention_days: float | None = Field(None, ge=1, le=36_500)

    share_projects: bool = False

    reader: Literal["local", "llm"] = "local"
    llm_url: str | None = None
    llm_model: str | None = None
    llm_key: SecretStr | None = None
    llm_timeout: float = Field(30, gt=0, allow_inf_nan=False)
    llm_recall: bool = False
    reflect_daily_tokens: int = Field(0, ge=0)
    ask_for_notes: bool | None = None

    token: SecretStr | None = Field(None, min_length=16)
    require_user: bool | None = None
    rate_limit: int | None = Field(None, ge=1)

    affect: Rules = Rules()

    @field_validator("home", "cache", "encoder_path")
    @classmethod
    def _absolute(cls, path: Path | None) -> Path | None:
        return path and caller.path(path).absolute()

    @field_validator("encoder")
    @classmethod
    def _absolute_if_a_folder(cls, name: str | None) -> str | None:
        return str(caller.path(name)) if name and caller.path(name).is_dir() else name

    @field_validator("cold_url")
    @classmethod
    def _absolute_if_local(cls, url: str | None) -> str | None:
        return str(caller.path(url)) if url and ":" not in url else url

    @field_validator("timezone")
    @classmethod
    def _known_zone(cls, name: str | None) -> str | None:
        try:
            return name and ZoneInfo(name).key
        except (KeyError, ValueError, OSError):
            raise ValueError("not a time zone name such as Asia/Shanghai") from None

    @property
    def zone_of_bare_times(self) -> tzinfo:
        """The zone of times that name none: UTC unless one is set, and so the same everywhere."""
        return ZoneInfo(self.timezone) if self.timezone else UTC

    @property
    def zone(self) -> tzinfo:
        """The user's zone, in which "yesterday" is read and times are shown."""
        if self.timezone:
            return ZoneInfo(self.timezone)
        with suppress(KeyError, ValueError, OSError):
            return ZoneInfo(caller.variables()["TZ"].lstrip(":"))
        import tzlocal

        try:
            return tzlocal.get_localzone()
        except (KeyError, ValueError):
            return UTC


class _Variables(BaseSettings, Settings):
    """Gives pydantic-settings the fields to look for in the environment."""


def _read_file(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text("utf-8-sig"))
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except (OSError, ValueError) as error:
        raise InvalidInputError(f"Cannot read the settings in {path}: {error}.") from error


def _read_project_file(path: Path) -> dict[str, Any]:
    """Read a project's file, allowing only what a cloned repository may set."""
    values = _read_file(path)
    if refused := sorted(values.keys() - set(_PROJECT_KEYS)):
        raise InvalidInputError(
            f"{path} sets {', '.join(refused)}, but a project's file may only set "
            f"{' and '.join(_PROJECT_KEYS)}. Use your own settings file or a variable."
        )
    affect = values.get("affect")
    if isinstance(affect, Mapping) and affect.keys() - set(ADVISING):
        _warn_of_ignored(str(path))
        values["affect"] = {name: value for name, value in affect.items() if name in ADVISING}
    return values


@cache
def _warn_of_ignored(origin: str) -> None:
    logging.getLogger("affectgraph").warning(
        "Of the affect settings in %s, only %s count. The others hold for all of a user's "
        "projects, so they belong in your own settings file.",
        origin,
        ", ".join(ADVISING),
    )


def _layers(arguments: Mapping[str, Any]) -> Iterator[tuple[str, Mapping[str, Any]]]:
    """Yield the origin and the values of each source of settings, lowest first."""
    source = EnvSettingsSource(_Variables, env_prefix="AFFECTGRAPH_", env_nested_delimiter="__")
    source.env_vars = {name.lower(): value for name, value in caller.variables().items() if value}
    try:
        variables = source()
    except SettingsError as error:
        raise InvalidInputError(f"An AFFECTGRAPH_ variable is malformed: {error}.") from error
    yield "default", {"affect": Rules().model_dump()}
    for path in map(Path, caller.places()["files"]):
        yield str(path), _read_file(path)
    here = caller.folder()
    above = (folder / PROJECT_FILE for folder in (here, *here.parents))
    nearest = next(filter(Path.is_file, above), here / PROJECT_FILE)
    yield str(nearest), _read_project_file(nearest)
    yield "environment", variables
    yield "argument", {name: value for name, value in arguments.items() if value is not None}


def _leaves(values: Mapping[str, Any], above: tuple[str, ...] = ()) -> Iterator[tuple[Any, Any]]:
    """Yield the path and value of each entry in nested tables."""
    for name, value in values.items():
        if isinstance(value, Mapping):
            yield from _leaves(value, (*above, name))
        else:
            yield (*above, name), value


def _resolve(arguments: Mapping[str, Any]) -> tuple[Settings, dict[tuple[str, ...], str]]:
    """Merge the layers, and return the settings with the origin of each value."""
    merged: dict[str, Any] = {}
    origins: dict[tuple[str, ...], str] = {}
    for origin, values in _layers(arguments):
        for path, value in _leaves(values):
            table = merged
            for name in path[:-1]:
                if not isinstance(table.get(name), dict):
                    table[name] = {}
                table = table[name]
            table[path[-1]] = value
            origins[path] = origin
    try:
        return Settings(**merged), origins
    except ValidationError as error:
        first = error.errors()[0]
        path = tuple(map(str, first["loc"]))
        set_by = (origin for key, origin in reversed(origins.items()) if key[: len(path)] == path)
        setting = f"{'.'.join(path)} (from {next(set_by, 'default')})"
        problem = "no such setting" if first["type"] == "extra_forbidden" else first["msg"]
        raise InvalidInputError(f"Bad setting {setting}: {problem}.") from None


def load_settings(**arguments: Any) -> Settings:
    """Read the settings from every layer. The arguments rank highest."""
    return _resolve(arguments)[0]


def explain_settings(**arguments: Any) -> dict[str, dict[str, Any]]:
    """Return each setting's value and origin. Secrets are hidden, also inside addresses."""
    settings, origins = _resolve(arguments)
    return {
        ".".join(path): {"value": without_login(value), "origin": origins.get(path, "default")}
        for path, value in _leaves(settings.model_dump(mode="json"))
    }


def without_login(value: Any) -> Any:
    """Hide the user name and password in an address."""
    if isinstance(value, str) and "://" in value and "@" in value:
        return f"{value.partition('://')[0]}://**********@{value.rpartition('@')[2]}"
    return value
