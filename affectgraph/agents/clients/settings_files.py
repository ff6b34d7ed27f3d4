"""A client's file, with the changes that are planned for it. Nothing is written until `write`."""

import json
import os
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

import tomlkit

from affectgraph.agents.clients import jsonc
from affectgraph.agents.clients.jsonc import Key
from affectgraph.errors import FormatError
from affectgraph.model.files import overwrite

_BOM = "\ufeff"
_LARGEST_FILE = 2**26


class ClientFile:
    """A file's `old` and planned `text`, None for no file. `changes` quotes nothing of theirs."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.changes = list[str]()
        try:
            if path.exists() and (not path.is_file() or path.stat().st_size > _LARGEST_FILE):
                raise self.fault("it is no file of settings")
            whole = path.read_bytes().decode("utf-8") if path.exists() else None
        except UnicodeError:
            raise self.fault("it is not saved as UTF-8") from None
        except OSError as error:
            raise self.fault(str(error.strerror)) from error
        self._bom = _BOM if whole and whole.startswith(_BOM) else ""
        self.old = self.text = whole and whole.removeprefix(_BOM)

    def fault(self, reason: str) -> FormatError:
        """Return the error that says why this file cannot be changed."""
        return FormatError(f"{self.path} cannot be changed: {reason.rstrip('.')}.")

    def check_writable(self) -> None:
        """Raise FormatError if a change is planned and the file or its folder is read-only."""
        target = self.path.resolve()
        places = filter(Path.exists, (target, next(filter(Path.exists, target.parents))))
        if self.text != self.old and not all(os.access(place, os.W_OK) for place in places):
            raise self.fault("it is read-only")

    def write(self) -> None:
        """Write the planned text, or delete the file if there is none."""
        if self.text is None:
            self.path.unlink(missing_ok=True)
        else:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            overwrite(self.path, (self._bom + self.text).encode())


class SettingsFile(ClientFile):
    """A file of nested values. Those in `kept` were there before us, and stay even when empty."""

    blank: str

    def __init__(self, path: Path, kept: Collection[str]) -> None:
        super().__init__(path)
        self._kept = kept
        self.found_empty: list[str] = []
        try:
            self._values = self._parse(self._text())
        except (ValueError, RecursionError) as error:
            raise self.fault(f"it cannot be parsed ({error})") from None
        if not isinstance(self._values, dict):
            raise self.fault("it holds no object")

    def _text(self) -> str:
        return self.text if self.text and self.text.strip() else self.blank

    def _parse(self, text: str) -> Any:
        raise NotImplementedError

    def _edited(self, path: Sequence[Key], value: Any) -> str:
        """Return the text with the value at `path` set, or removed if `value` is None."""
        raise NotImplementedError

    def _name(self, path: Sequence[Key]) -> str:
        return json.dumps([str(self.path), *path])

    def get(self, *path: Key) -> Any:
        """Return the value at `path`, or None. Raises FormatError for a parent of wrong type."""
        value: Any = self._values
        for depth, key in enumerate(path):
            if not isinstance(value, dict if isinstance(key, str) else list):
                kind = "an object" if isinstance(key, str) else "a list"
                raise self.fault(f"{_dotted(path[:depth])} should be {kind}")
            value = (value if isinstance(value, dict) else dict(enumerate(value))).get(key)
            if value is None:
                break
        return value

    def put(self, path: Sequence[Key], value: Any) -> None:
        """Plan to set the value at `path`, with any parents that are missing."""
        if self.get(*path) == value:
            return
        self.changes.append(f"+ {_dotted(path)} = {json.dumps(value, ensure_ascii=False)}")
        while self.get(*path[:-1]) is None:
            path, value = path[:-1], {path[-1]: value} if isinstance(path[-1], str) else [value]
        if self.old is not None and not self.get(*path[:-1]):
            self.found_empty.append(self._name(path[:-1]))
        self._change(path, value)

    def drop(self, path: Sequence[Key]) -> None:
        """Plan to remove the value at `path`, and the parents that held nothing else."""
        if self.get(*path) is None:
            return
        self.changes.append(f"- {_dotted(path)}")
        self._change(path, None)
        for parent in (path[:depth] for depth in range(len(path) - 1, 0, -1)):
            if self.get(*parent) not in ({}, []):
                break
            if self._name(parent) not in self._kept:
                self._change(parent, None)
        if self._text().strip() == self.blank.strip() and self._name(()) not in self._kept:
            self.text = self.text if self.path.is_symlink() else None

    def _change(self, path: Sequence[Key], value: Any) -> None:
        text = self._edited(path, value)
        try:
            self.text = text
            self._values = self._parse(text)
        except ValueError as error:
            raise self.fault(f"it is laid out in a way that cannot be edited ({error})") from None


class JsonSettings(SettingsFile):
    """JSON, with or without comments."""

    blank = "{}\n"

    def _parse(self, text: str) -> Any:
        return jsonc.loads(text)

    def _edited(self, path: Sequence[Key], value: Any) -> str:
        text = self._text()
        return jsonc.drop(text, path) if value is None else jsonc.put(text, path, value)


class TomlSettings(SettingsFile):
    """TOML. Its tables need not be declared, so one may vanish with its last value."""

    blank = ""

    def _parse(self, text: str) -> Any:
        return tomlkit.parse(text).unwrap()

    def _edited(self, path: Sequence[Key], value: Any) -> str:
        old = self._text()
        document = tomlkit.parse(old.replace("\r\n", "\n"))
        table: Any = document
        for key in path[:-1]:
            table = table[key]
        if value is None:
            del table[path[-1]]
        else:
            table[path[-1]] = value
        new = tomlkit.dumps(document).rstrip("\n")
        ending = old[len(old.rstrip("\r\n")) :] if old else "\n"
        return new and new.replace("\n", "\r\n" if "\r\n" in old else "\n") + ending


def _dotted(path: Sequence[Key]) -> str:
    return "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in path).lstrip(".")
