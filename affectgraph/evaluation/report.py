"""The evaluation as one HTML page with no script and nothing to fetch."""

from collections.abc import Iterable, Mapping, Sequence
from html import escape

from affectgraph.evaluation.runner import PILLARS, Evaluation
from affectgraph.model.events import LABELS

_COLOURS = ("#3b4fc4", "#c8501e", "#11846b", "#9a3fa8", "#8a6d00", "#5b6577")
_DASHES = ("none", "8 4", "2 3", "10 3 2 3")
_STYLE = """body{font:14px/1.5 system-ui,sans-serif;color:#1d2433;max-width:1100px;margin:2em auto}
table{border-collapse:collapse;margin:1em 0}th{font-weight:500;text-align:left;color:#5b6577}
td,th{padding:4px 10px;border-bottom:1px solid #e1e5ec}td{font-variant-numeric:tabular-nums}
.bar{min-width:80px;background:linear-gradient(90deg,#c9d0f5 var(--v),#f5f6f9 var(--v))}
.heat td,.heat th{padding:3px 6px;font-size:12px;text-align:center}
svg text{fill:#5b6577}polyline{fill:none;stroke-width:2}"""
_QUESTIONS = {
    "binding": "Is the right feeling stored with the event, and returned months later?",
    "retrieval": "Does a feeling or a situation bring back the matching episode?",
    "behaviour": "Does the memory change what the agent does?",
    "trajectory": "Do feelings fade, get reread and generalise?",
}


def _table(headers: Iterable[str], rows: Mapping[str, Iterable[str]], style: str = "") -> str:
    head = "".join(f"<th>{escape(header)}</th>" for header in ("", *headers))
    body = "".join(f"<tr><th>{escape(name)}</th>{''.join(row)}</tr>" for name, row in rows.items())
    return f'<table class="{style}"><tr>{head}</tr>{body}</table>'


def _bar(value: float) -> str:
    """Return a table cell that is shaded as far as its value."""
    return f'<td class="bar" style="--v:{value:.0%}">{value:.2f}</td>'


def _line_chart(
    series: Mapping[str, Sequence[tuple[float, float]]], x_name: str, y_name: str
) -> str:
    widest = max((x for points in series.values() for x, _ in points), default=1) or 1
    marks = []
    for share in (0, 0.25, 0.5, 0.75, 1):
        y = 230 - 210 * share
        marks.append(
            f'<path d="M50 {y}h450" stroke="#e1e5ec"/><text x="12" y="{y + 4}">{share:g}</text>'
            f'<text x="{44 + 450 * share}" y="248">{round(widest * share, 2):g}</text>'
        )
    for i, (name, points) in enumerate(series.items()):
        pen = f'stroke="{_COLOURS[i % 6]}" stroke-dasharray="{_DASHES[i % 4]}"'
        path = " ".join(f"{50 + 450 * x / widest:.1f},{230 - 210 * y:.1f}" for x, y in points)
        marks.append(
            f'<polyline points="{path}" {pen}/><path d="M530 {30 + 22 * i}h36" {pen}/>'
            f'<text x="574" y="{34 + 22 * i}">{escape(name)}</text>'
        )
    caption = f"{y_name} against {x_name}"
    return (
        f'<svg viewBox="0 0 760 275" width="760" role="img" aria-label="{caption}">'
        f'{"".join(marks)}<text x="50" y="270">{caption}</text></svg>'
    )


def _confusion_matrix(counts: Mapping[str, Mapping[str, float]]) -> str:
    def cell(row: Mapping[str, float], label: str) -> str:
        shade = 0.6 * row.get(label, 0) / sum(row.values())
        count = int(row.get(label, 0)) or ""
        return f'<td style="background:rgba(59,79,196,{shade:.2f})">{count}</td>'

    rows = {str(t): [cell(counts[t], label) for label in LABELS] for t in LABELS if t in counts}
    return _table((label[:7] for label in LABELS), rows, "heat")


def _plot(pillar: str, result: Evaluation) -> str:
    """Return a pillar's chart, if it has one."""
    plots = {name: system.pillars[pillar].plots for name, system in result.systems.items()}
    if pillar == "binding":
        name, counts = next(iter(plots.items()))
        return f"<p>{escape(name)}: rows are true, columns stored.</p>{_confusion_matrix(counts)}"
    if pillar == "retrieval":
        curves = {
            name: list(zip(plot["recall"].values(), plot["precision"].values(), strict=True))
            for name, plot in plots.items()
        }
        return _line_chart(curves, "recall, for the first 1 to 10 hits", "Precision")
    if pillar == "trajectory":
        curves = {
            name: [(float(day), value) for day, value in plot["vividness"].items()]
            for name, plot in plots.items()
        }
        return _line_chart(curves, "days since the event", "Vividness kept")
    return ""


def html_report(result: Evaluation) -> str:
    """Return the evaluation as an HTML page."""
    systems = result.systems
    summary = {
        name: map(_bar, [system.overall, *(system.pillars[p].score for p in PILLARS)])
        for name, system in systems.items()
    }
    sections = [_table(["overall", *PILLARS], summary)]
    for pillar in PILLARS:
        found = [system.pillars[pillar] for system in systems.values()]
        rows = {part: [_bar(p.parts.get(part, 0)) for p in found] for part in found[0].parts}
        rows |= {
            name: [f"<td>{p.figures[name]:.2f}</td>" for p in found] for name in found[0].figures
        }
        sections.append(
            f"<h2>{pillar.title()}</h2><p>{_QUESTIONS[pillar]} n = {found[0].n}; weight "
            f"{result.weights[pillar]:g}.</p>{_table(systems, rows)}{_plot(pillar, result)}"
        )
    return (
        '<!doctype html><html lang="en"><meta charset="utf-8"><title>Emotional memory</title>'
        f"<style>{_STYLE}</style><h1>Emotional memory</h1><p>{result.scripts} scripts. A pillar's "
        f"score is the mean of its shaded rows. Plans come from {result.planner}.</p>"
        f"{''.join(sections)}</html>"
    )
