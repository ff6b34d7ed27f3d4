"""Download Neo4j's jars against the checksum lock."""

import hashlib
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock

from affectgraph import caller
from affectgraph.errors import StorageError
from affectgraph.model.addresses import UNCOMPRESSED, http_client

_LOCK = Path(__file__).with_name("neo4j.lock")
_PARALLEL_DOWNLOADS = 8
_BUSY = (429, 500, 502, 503)


class Jar(NamedTuple):
    """One line of the checksum lock."""

    coordinates: str
    size: int
    sha256: str

    @property
    def name(self) -> str:
        """Return the jar's file name."""
        return "-".join(self.coordinates.split(":")[1:]) + ".jar"

    @property
    def address(self) -> str:
        """Return the jar's path below a Maven repository's root."""
        group, artifact, version = self.coordinates.split(":")[:3]
        return f"{group.replace('.', '/')}/{artifact}/{version}/{self.name}"


def locked_jars() -> list[Jar]:
    """Return every jar that the checksum lock lists."""
    rows = (line.split() for line in _LOCK.read_text("ascii").splitlines()[1:])
    return [Jar(coordinates, int(size), sha256) for coordinates, size, sha256 in rows]


def jar_folder(cache: Path) -> Path:
    """Return the folder of the cache that holds this version of Neo4j."""
    server = next(jar for jar in locked_jars() if jar.coordinates.startswith("org.neo4j:neo4j:"))
    return cache / f"neo4j-{server.coordinates.split(':')[2]}"


def missing_jars(folder: Path, jars: Sequence[Jar], *, verify: bool = False) -> list[Jar]:
    """Return the jars that are absent or of the wrong size, or with `verify` the wrong checksum."""

    def is_intact(jar: Jar) -> bool:
        path = folder / jar.name
        if not path.is_file() or path.stat().st_size != jar.size:
            return False
        return not verify or hashlib.sha256(path.read_bytes()).hexdigest() == jar.sha256

    return [jar for jar in jars if not is_intact(jar)]


def fetch_jars(folder: Path, jars: Sequence[Jar], mirror: str | None) -> None:
    """Make `folder` hold every jar. One is renamed into place only after its checksum matches."""
    if not missing_jars(folder, jars, verify=True):
        return
    from rich.progress import DownloadColumn, Progress

    if mirror is None:
        from jgo.constants import MAVEN_CENTRAL_URL

        mirror = str(MAVEN_CENTRAL_URL)
    folder.mkdir(parents=True, exist_ok=True)
    columns = (*Progress.get_default_columns(), DownloadColumn())
    with (
        FileLock(folder / "download.lock"),
        Progress(*columns, console=caller.console("stderr"), **caller.OWN_STREAMS) as progress,
    ):
        wanted = missing_jars(folder, jars, verify=True)
        task = progress.add_task("Downloading Neo4j (once)", total=sum(j.size for j in wanted))
        advance = partial(progress.advance, task)
        with ThreadPoolExecutor(_PARALLEL_DOWNLOADS) as pool:  # `map` cancels the rest on a fault
            list(pool.map(lambda jar: _fetch(jar, mirror, folder, advance), wanted))


def _fetch(jar: Jar, mirror: str, folder: Path, advance: Callable[[int], None]) -> None:
    """Download one jar, trying again if the connection fails or the mirror is busy."""
    import httpx
    import tenacity

    draft = folder / f"{jar.name}.part"

    def should_retry(state: tenacity.RetryCallState) -> bool:
        error = state.outcome and state.outcome.exception()
        if isinstance(error, httpx.ConnectError | httpx.ConnectTimeout):
            return state.attempt_number == 1
        if isinstance(error, httpx.HTTPStatusError):
            return error.response.status_code in _BUSY
        return isinstance(error, httpx.TransportError)

    @tenacity.retry(
        retry=should_retry,
        stop=tenacity.stop_after_attempt(4),
        wait=tenacity.wait_exponential(0.3),
        reraise=True,
    )
    def download() -> None:
        url = f"{mirror.rstrip('/')}/{jar.address}"
        with (
            http_client(
                url, timeout=httpx.Timeout(120, connect=5), follow_redirects=True
            ) as client,
            client.stream("GET", url, headers=UNCOMPRESSED) as response,
            draft.open("wb") as file,
        ):
            for chunk in response.raise_for_status().iter_raw():
                advance(file.write(chunk))
                if file.tell() > jar.size:
                    break

    try:
        download()
        if hashlib.sha256(draft.read_bytes()).hexdigest() != jar.sha256:
            raise StorageError(
                f"The download of {jar.name} does not match its checksum and was discarded. "
                "Try again, or set AFFECTGRAPH_MAVEN_MIRROR to another Maven repository."
            )
        draft.replace(folder / jar.name)
    except (httpx.HTTPError, httpx.InvalidURL, OSError) as error:
        cause = str(error).partition(" for url ")[0]  # the address may hold a password
        raise StorageError(
            f"Could not download {jar.name}: {cause}. Check the network and the disk, or set "
            "AFFECTGRAPH_MAVEN_MIRROR to a Maven repository that you can reach."
        ) from error
    finally:
        draft.unlink(missing_ok=True)
