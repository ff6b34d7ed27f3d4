"""What `doctor` checks of a user's data."""

from affectgraph.cold.files import ColdFiles
from affectgraph.errors import DamagedFileError, StorageError
from affectgraph.graph.connection import Graph


def invariants(graph: Graph) -> str:
    if breaches := graph.ask("read/invariants"):
        raise StorageError(
            "; ".join(f"{b['breach']} ({b['count']}, such as {b['example']!r})" for b in breaches)
        )
    return "every invariant holds"


def cold_files(graph: Graph, files: ColdFiles) -> str:
    sound, faults = 0, []
    for row in graph.pages("read/ids_after"):
        if row["cold_file"]:
            try:
                files.read(row["id"], row["cold_file"], row["cold_sha256"])
                sound += 1
            except DamagedFileError as error:
                faults.append(str(error))
    if faults:
        raise StorageError(
            f"{len(faults)} of {sound + len(faults)} are bad. {' '.join(faults[:3])}"
        )
    return f"{sound} match their checksums, in {files.where}"
