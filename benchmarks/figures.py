"""Print a benchmark's table, and with WRITE_FIGURES=1 also put it in docs/figures.md."""

import os
import platform
import re
import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

import psutil

PAGE = Path(__file__).parents[1] / "docs" / "figures.md"


def _is_writing() -> bool:
    return os.environ.get("WRITE_FIGURES") == "1"


def require_full_run(is_full: bool, needs: str) -> None:
    """Exit if a partial run is asked to write the page. Call it before measuring anything."""
    if _is_writing() and not is_full:
        sys.exit(f"Only a full run may write {PAGE.name}. It needs {needs}.")


def _machine() -> str:
    processor = platform.processor() or platform.machine()
    with suppress(OSError):
        if named := re.search(r"model name\s*: (.+)", Path("/proc/cpuinfo").read_text()):
            processor = named[1].strip()
    gigabytes = round(psutil.virtual_memory().total / 2**30)
    python = f"{sys.version_info.major}.{sys.version_info.minor}"
    return (
        f"{os.cpu_count()} cores of {processor} with {gigabytes} GB, "
        f"{platform.system()} and Python {python}"
    )


def publish(
    section: str,
    command: str,
    header: Sequence[str],
    rows: Iterable[Sequence[object]],
    note: str = "",
) -> None:
    """Print a table. With WRITE_FIGURES=1, also replace the page's marked section with it.

    `command` tells the reader how to repeat the run, so it must hold no path of this machine.
    """
    table = [header, ["---"] * len(header), *rows]
    lines = [f"| {' | '.join(map(str, row))} |" for row in table]
    source = f"From `{command}`, on {_machine()}. Recorded on {datetime.now(UTC):%Y-%m-%d}."
    text = "\n\n".join(filter(None, ("\n".join(lines), note, source)))
    print(f"\n{text}\n", flush=True)
    if not _is_writing():
        return
    start = f"<!-- figures: {section} -->"
    end = f"<!-- end: {section} -->"
    before, _, rest = PAGE.read_text("utf-8").partition(start)
    _, found, after = rest.partition(end)
    if not found:
        raise LookupError(f"{PAGE.name} has no section between {start} and {end}.")
    PAGE.write_text(f"{before}{start}\n\n{text}\n\n{end}{after}", "utf-8")
