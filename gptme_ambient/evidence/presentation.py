"""A report as text, and as a page that needs no other file."""

from __future__ import annotations

from ..text.quoting import counted, one_line, table
from .comparison import Comparison
from .report import Report

_COLUMNS = ("measure", "injected", "withheld", "difference", "95% interval")
_STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; max-width: 46rem; margin: 3rem auto; padding: 0 1rem; color: #222 }
table { border-collapse: collapse } td, th { padding: .3rem 1.5rem .3rem 0; text-align: left }
th { border-bottom: 1px solid #bbb } svg { width: 100%; font-size: 13px } figure { margin: 1.5rem 0 }
"""


def _figure(value: float | None, sign: str = "") -> str:
    return "-" if value is None else f"{value:{sign},.{0 if abs(value) >= 1000 else 3}f}"


def _cells(comparison: Comparison) -> tuple[str, ...]:
    return (
        comparison.measure,
        f"{_figure(comparison.injected_mean)} (n={comparison.injected_n})",
        f"{_figure(comparison.withheld_mean)} (n={comparison.withheld_n})",
        _figure(comparison.difference, "+"),
        " to ".join(_figure(end, "+") for end in comparison.interval) if comparison.interval else "-",
    )


def _notes(report: Report) -> list[str]:
    notes = [f"{counted(report.sessions, 'session')}, {report.eligible:,} under a holdout with something to recall."]
    if report.unmatched_grades:
        names = ", ".join(one_line(name, 60) for name in report.unmatched_grades[:5])
        notes.append(f"{counted(len(report.unmatched_grades), 'unmatched grade')}, such as: {names}")
    return notes + report.remarks


def report_text(report: Report) -> str:
    rows = table([_COLUMNS, *map(_cells, report.comparisons)])
    return "\n\n".join([report.verdict, rows, "\n".join(_notes(report))])


def _chart(comparison: Comparison) -> str:
    """Draw the difference and its interval, on an axis that has zero in the middle."""
    if comparison.interval is None or comparison.difference is None:
        marks = '<text x="300" y="35" text-anchor="middle">too few sessions to draw</text>'
    else:
        scale = 250 / (max(map(abs, comparison.interval)) or 1)
        low, high, centre = (300 + scale * value for value in (*comparison.interval, comparison.difference))
        marks = (
            '<line x1="300" x2="300" y1="25" y2="62" stroke="#888" stroke-dasharray="3"/>'
            f'<line x1="{low:.1f}" x2="{high:.1f}" y1="40" y2="40" stroke="#2b6cb0" stroke-width="3"/>'
            f'<circle cx="{centre:.1f}" cy="40" r="6" fill="#2b6cb0"/>'
            f'<text x="{centre:.1f}" y="18" text-anchor="middle">{_figure(comparison.difference, "+")}</text>'
        )
    return (
        f"<figure><figcaption>Difference in {comparison.measure}, with its 95% interval</figcaption>"
        f'<svg viewBox="0 0 600 85" role="img">{marks}<line x1="30" x2="570" y1="62" y2="62" stroke="#bbb"/>'
        '<text x="30" y="80">lower with memories</text><text x="300" y="80" text-anchor="middle">0</text>'
        '<text x="570" y="80" text-anchor="end">higher with memories</text></svg></figure>'
    )


def report_page(report: Report) -> str:
    from html import escape

    def row(tag: str, cells: tuple[str, ...]) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"

    return "\n".join(
        [
            '<!doctype html><html lang="en"><meta charset="utf-8"><title>Ambient memory report</title>',
            f"<style>{_STYLE}</style><h1>Do recalled memories help?</h1>",
            f"<p><strong>{escape(report.verdict)}</strong></p>",
            "<table>" + row("th", _COLUMNS) + "".join(row("td", _cells(c)) for c in report.comparisons) + "</table>",
            *map(_chart, report.comparisons),
            *(f"<p>{escape(note)}</p>" for note in _notes(report)),
            "</html>\n",
        ]
    )
