"""Keep cold files with fsspec: gzipped JSON, one scenario each, checksummed in the graph.

A name is never used twice, so deleting a file that nothing points to is always safe.
"""

import contextlib
import gzip
import hashlib
import os
import threading
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, NamedTuple

from pydantic import ValidationError

from affectgraph.errors import DamagedFileError, StorageError
from affectgraph.model.addresses import is_loopback
from affectgraph.model.base import Record
from affectgraph.model.bundles import Bundle
from affectgraph.model.messages import digest
from affectgraph.settings import Settings, without_login

_S3, _SFTP = ("s3", "s3a"), ("sftp", "ssh")
_S3_PATIENCE = {"connect_timeout": 3, "read_timeout": 20, "retries": {"total_max_attempts": 2}}


class _ColdFile(Record):
    format: Literal["affectgraph-cold"] = "affectgraph-cold"
    version: Literal[1, 2, 3] = 3
    bundle: Bundle


class ColdFileRef(NamedTuple):
    """A cold file, as its scenario's node names it."""

    name: str
    sha256: str
    size: int


class ColdFiles:
    """The folder or bucket that holds every user's cold files."""

    def __init__(self, settings: Settings) -> None:
        self._url = settings.cold_url or str(settings.home / "cold")
        self._endpoint = settings.cold_endpoint
        self.where = without_login(self._url)
        self._opened: tuple[Any, str] | None = None
        self._protocols = [link.partition("://")[0] for link in self._url.split("::")]
        self._on_s3 = self._protocols[-1] in _S3
        self._lock = threading.Lock()

    def _open(self) -> tuple[Any, str]:
        """Open the file system. Each link of a chain, as in `simplecache::s3://…`, has options."""
        import fsspec
        from fsspec.implementations.cached import CachingFileSystem

        # botocore would otherwise ask a cloud's metadata address for credentials.
        os.environ.setdefault("AWS_EC2_METADATA_DISABLED", "true")
        if self._protocols[-1] in _SFTP:
            from affectgraph.graph.sftp import open_sftp

            return open_sftp(self._url.rpartition("::")[2])
        own = {"skip_instance_cache": True}
        endpoint = self._endpoint or os.environ.get("AWS_ENDPOINT_URL", "")
        direct: dict[str, Any] = {"proxies": {}} if is_loopback(endpoint) else {}
        s3 = own | {"endpoint_url": self._endpoint, "config_kwargs": _S3_PATIENCE | direct}
        s3 |= {"use_listings_cache": False}
        links = {name: s3 if name in _S3 else own for name in self._protocols}
        options = links if len(self._protocols) > 1 else links[self._protocols[0]]
        system, root = fsspec.url_to_fs(self._url, **options)
        while isinstance(system, CachingFileSystem):  # it would keep what was erased
            system = system.fs
        if self._on_s3:
            system.retries = 1
        return system, root

    @contextlib.contextmanager
    def _file_system(self, action: str) -> Iterator[tuple[Any, str]]:
        """Yield the file system and its root, and turn its errors into `StorageError`.

        One with a single connection, such as SFTP, is locked, so that threads take turns on it.
        """
        try:
            with self._lock:
                system, root = self._opened = self._opened or self._open()
            is_shared = system.async_impl or getattr(system, "local_file", False)
            with contextlib.nullcontext() if is_shared else self._lock:
                yield system, root
        except StorageError:
            raise
        except Exception as error:  # each file system has errors of its own
            self._opened = None  # its connection may be lost
            cause = getattr(error, "strerror", None) or str(error) or type(error).__name__
            hint = ' Install "affectgraph[s3]".' if isinstance(error, ImportError) else ""
            raise StorageError(
                f"Cannot {action} cold storage at {self.where}: {cause}.{hint}"
            ) from error

    def write(self, user_folder: str, bundle: Bundle) -> ColdFileRef:
        """Write a scenario's file, read it back and compare. A failure leaves no file."""
        data = gzip.compress(_ColdFile(bundle=bundle).model_dump_json().encode(), 6, mtime=0)
        name = f"{user_folder}/{digest(bundle.scenario.id)}/{uuid.uuid4().hex}.json.gz"
        with self._file_system("write to") as (system, root):
            try:
                if getattr(system, "local_file", False):
                    _write_durably(Path(root), name, data)
                else:
                    if not self._on_s3:  # there it would try to make the bucket
                        system.makedirs(f"{root}/{name}".rpartition("/")[0], exist_ok=True)
                    system.pipe_file(f"{root}/{name}", data)
                if system.cat_file(f"{root}/{name}") != data:
                    raise OSError("a file did not read back as it was written")
            except OSError:
                with contextlib.suppress(Exception):
                    system.rm_file(f"{root}/{name}")
                raise
        return ColdFileRef(name, hashlib.sha256(data).hexdigest(), len(data))

    def read(self, scenario_id: str, file: ColdFileRef) -> Bundle:
        """Read a scenario's file, and verify its checksum."""

        def damaged(problem: str) -> DamagedFileError:
            return DamagedFileError(
                f"The cold file of {scenario_id!r}, {self.where}/{file.name}, is {problem}. Put it "
                "back from a backup, check AFFECTGRAPH_COLD_URL, or forget the scenario."
            )

        with self._file_system("read from") as (system, root):
            try:
                data = system.cat_file(f"{root}/{file.name}")
            except FileNotFoundError:
                raise damaged("missing") from None
        if hashlib.sha256(data).hexdigest() != file.sha256:
            raise damaged("damaged: its checksum does not match")
        try:
            return _ColdFile.model_validate_json(gzip.decompress(data)).bundle
        except ValidationError:
            raise StorageError(
                f"The cold file {file.name} is from a newer release: upgrade affectgraph."
            ) from None

    def names(self, user_folder: str, scenario_id: str | None = None) -> list[str]:
        """List the files of a scenario or of a user, with any that a crash left behind."""
        folder = user_folder if scenario_id is None else f"{user_folder}/{digest(scenario_id)}"
        with self._file_system("list") as (system, root):
            return [folder + path.partition(folder)[2] for path in system.find(f"{root}/{folder}")]

    def delete(self, name: str) -> None:
        """Delete a file if it exists, and its local folder if that is then empty."""
        with self._file_system("delete from") as (system, root):
            with contextlib.suppress(FileNotFoundError):
                system.rm_file(f"{root}/{name}")
            if getattr(system, "local_file", False):
                with contextlib.suppress(OSError):
                    Path(root, name).parent.rmdir()


def _write_durably(root: Path, name: str, data: bytes) -> None:
    """Write a file so that it survives a power cut, as the hot copy is about to be deleted."""
    path = root / name
    for folder in (root, path.parent.parent, path.parent):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with path.open("wb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
    for folder in (path.parent, path.parent.parent) if os.name == "posix" else ():
        handle = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(handle)
        finally:
            os.close(handle)
