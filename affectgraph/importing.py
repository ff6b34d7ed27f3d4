"""`import_files`: exports are merged back, and everything else is read as transcripts."""

from collections.abc import Callable, Sequence
from pathlib import Path

from affectgraph.cold.export_format import is_export, read_header
from affectgraph.cold.merging import Merge
from affectgraph.engine import Services
from affectgraph.errors import FormatError, InvalidInputError, NotFoundError
from affectgraph.loaders.sources import Source, find_sources, skipped
from affectgraph.model.results import ImportReport
from affectgraph.writing.importer import Importer


def import_paths(
    paths: Sequence[Path], importer: Importer, services_for: Callable[[str], Services]
) -> ImportReport:
    transcripts = []
    for found in find_sources(paths):
        if not isinstance(found, Source):
            importer.skipped.append(found)
        elif not is_export(found.path):
            transcripts.append(found)
        else:
            try:
                _merge(found, importer, services_for)
            except (FormatError, InvalidInputError, NotFoundError) as error:
                importer.skipped.append(skipped(found.name, str(error)))
    return importer.run(transcripts)


def _merge(source: Source, importer: Importer, services_for: Callable[[str], Services]) -> None:
    header = read_header(source.path)
    services = services_for(header.user if importer.keep_users else importer.user)
    merge = Merge(services.writes, services.archiver, header, source.path, revive=importer.revive)
    merge.run(importer.progress)
    importer.counts += merge.counts
    for scenario_id in merge.forgotten:
        importer.forgotten[services.graph.rows.user, scenario_id] = source.name
    if services.graph.rows.user != importer.user:
        importer.notes.append(f"{source.name}: imported as the user {header.user!r}")
