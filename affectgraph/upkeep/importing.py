"""Import files: merge exports back, and read everything else as transcripts."""

from collections import Counter
from collections.abc import Iterator, Sequence

from affectgraph.errors import FormatError, InvalidInputError, NotFoundError
from affectgraph.loaders.files import Transcript
from affectgraph.loaders.options import Options
from affectgraph.loaders.sources import Source, skipped
from affectgraph.model.events import Event
from affectgraph.model.messages import Message
from affectgraph.model.results import Found, ImportReport, Revivable, Skipped
from affectgraph.upkeep.export_format import is_export, read_header, read_lines
from affectgraph.upkeep.merging import Merge
from affectgraph.write.importer import Importer, count_event
from affectgraph.write.jobs import Progress


def import_paths(listed: Sequence[Source | Skipped], importer: Importer) -> ImportReport:
    """Merge each export, then import the transcripts together, and report on both."""
    transcripts = []
    for found in listed:
        if not isinstance(found, Source):
            importer.skipped.append(found)
        elif not is_export(found.path):
            transcripts.append(found)
        else:
            try:
                _merge(found, importer)
            except (FormatError, InvalidInputError, NotFoundError) as error:
                importer.skipped.append(skipped(found.name, str(error)))
    return importer.run(transcripts)


def _merge(source: Source, importer: Importer) -> None:
    header = read_header(source.path)
    writes = importer.writes_for(header.user if importer.keep_users else importer.user)
    merge = Merge(writes, header, source.path, revive=importer.revive)
    merge.run(importer.progress)
    importer.counts += merge.counts
    importer.users[writes.store.user] += merge.counts["scenarios"]
    if +merge.held_back:
        importer.revivable.append(Revivable(path=source.name, **merge.held_back))
    importer.skipped += [skipped(source.name, reason, error=False) for reason in merge.refused]
    for scenario_id in merge.forgotten:
        importer.remarks.leave_out(source.name, f"the scenario {scenario_id}")
    if writes.store.user != importer.user:
        importer.notes.append(f"{source.name}: imported as the user {header.user!r}")


def preview(
    listed: Sequence[Source | Skipped], options: Options, progress: Progress
) -> ImportReport:
    """Read the files and store nothing. It needs neither Neo4j nor the models."""
    sources = [entry for entry in listed if isinstance(entry, Source)]
    left_out = [entry for entry in listed if not isinstance(entry, Source)]
    totals, scenarios = Counter[str](), set[str | None]()
    found, notes = [], []
    for number, source in enumerate(sources):
        progress("Reading files", number, len(sources))
        transcript = Transcript(source, options)
        counts, ids = Counter[str](), set()
        try:
            for event in _exported_events(source) if is_export(source.path) else transcript:
                count_event(counts, event)
                unnamed = isinstance(event, Message) and event.unnamed
                ids.add(f"{number} {event.scenario_id}" if unnamed else event.scenario_id)
        except FormatError as error:
            left_out.append(skipped(source.name, str(error)))
            continue
        left_out += transcript.findings.skipped
        notes += transcript.findings.notes
        if not (ids or transcript.findings.skipped):
            left_out.append(skipped(source.name, "holds no messages", error=False))
        if ids:
            name = transcript.format or "affectgraph export"
            found.append(
                Found(path=source.name, format=name, scenarios=len(ids), events=counts["events"])
            )
            totals += counts
            scenarios |= ids
    sizes = {"files": len(found), "scenarios": len(scenarios)}
    return ImportReport(**totals, **sizes, skipped=left_out, notes=notes, found=found)


def _exported_events(source: Source) -> Iterator[Event]:
    read_header(source.path)  # it verifies the file
    for line in read_lines(source.path):
        yield from line.scenario.events if line.scenario else ()
