"""The report as one page, which loads nothing and runs no script."""

import math
from collections.abc import Iterable, Sequence
from datetime import date
from typing import Any

from ..text.quoting import counted, printable
from .arms import Arms
from .comparison import Comparison
from .usage import Usage
from .wording import CAUTION, COLUMNS, cells, figure, most_given_rows, notes, period, summary_rows

_HEAD = """<!doctype html><html lang="en"><meta charset="utf-8"><title>Ambient memory report</title>
<meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'"><style>
body { font: 15px/1.5 system-ui, sans-serif; max-width: 62rem; margin: 2rem auto; padding: 0 1rem; color: #222 }
table { border-collapse: collapse; width: 100% } h2 { margin-top: 2rem } figure { margin: 1.5rem 0 }
td, th { padding: .35rem 1rem .35rem 0; text-align: left; vertical-align: top; border-bottom: 1px solid #ddd }
td { white-space: pre-line; overflow-wrap: anywhere; min-width: 12rem }
td:first-child { white-space: nowrap; min-width: 0 } figure { max-width: 40rem }
svg { width: 100%; max-height: 16rem; font-size: 12px; text-anchor: middle } rect { fill: #2b6cb0 }
</style><h1>Is ambient memory worth it?</h1>"""
_CHART_WIDTH, _BAR_HEIGHT, _MOST_LABELS = 900, 150, 14


def report_page(usage: Usage, arms: Arms | None, program: str) -> str:
    parts = [_HEAD, _tag("p", period(usage)), _table((), summary_rows(usage)), _tag("p", CAUTION)]
    if usage.days:
        parts += [_tag("h2", "Deliveries by day"), _day_chart(usage.days)]
    if rows := most_given_rows(usage, program):
        parts += [_tag("h2", "Given most often"), _table(("Conversations", "What", "To stop it"), rows)]
    if arms:
        parts += [_tag("h2", "With and without memories"), _tag("p", arms.verdict)]
        parts += [_table(COLUMNS, map(cells, arms.comparisons)), *map(_interval_chart, arms.comparisons)]
        parts += (_tag("p", note) for note in notes(arms))
    if usage.memories:
        columns = ("Conversations", "Memory", "Cues", "Evidence")
        parts += [_tag("h2", "Memories"), _table(columns, map(_memory_cells, usage.memories))]
    return "\n".join([*parts, "</html>\n"])


def _tag(name: str, text: str) -> str:
    """All of the user's text reaches the page through here."""
    from html import escape

    return f"<{name}>{escape(printable(text))}</{name}>"


def _table(columns: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [[_tag("th", name) for name in columns], *([_tag("td", cell) for cell in row] for row in rows)]
    return "<table>" + "\n".join(f"<tr>{''.join(line)}</tr>" for line in lines if line) + "</table>"


def _memory_cells(memory: dict[str, Any]) -> tuple[str, ...]:
    quote = f"“{memory['evidence']}”\n" if memory["evidence"] else ""
    evidence = f"{quote}Learned from {memory['learned_from']}" if memory["is_learned"] else "Saved"
    return str(memory["given"]), f"{memory['description']}\n({memory['name']})", "\n".join(memory["cues"]), evidence


def _day_chart(days: Sequence[dict[str, Any]]) -> str:
    """Draw a bar for each day. A day with no conversation is a gap."""
    numbers = [date.fromisoformat(day["day"]).toordinal() for day in days]
    step = _CHART_WIDTH / (numbers[-1] - numbers[0] + 1)
    most = max(day["deliveries"] for day in days) or 1
    marks, labelled = [], -math.inf
    for number, day in zip(numbers, days, strict=True):
        middle, width = (number - numbers[0] + 0.5) * step, min(0.8 * step, 80)
        height = _BAR_HEIGHT * day["deliveries"] / most
        about = f"{day['day']}: {counted(day['conversations'], 'conversation')}, {counted(day['tokens'], 'token')}"
        box = f'x="{middle - width / 2:.1f}" y="{-height:.1f}" width="{width:.1f}" height="{height:.1f}"'
        marks.append(f"<rect {box}>{_tag('title', about)}</rect>")
        if middle - labelled >= _CHART_WIDTH / _MOST_LABELS:
            labelled = middle
            marks.append(f'<text x="{middle:.1f}" y="{-height - 5:.1f}">{day["deliveries"]}</text>')
            marks.append(f'<text x="{middle:.1f}" y="18">{date.fromordinal(number):%b %d}</text>')
    view = f"-25 {-_BAR_HEIGHT - 20} {_CHART_WIDTH + 50} {_BAR_HEIGHT + 45}"
    return f'<svg viewBox="{view}" role="img">{"".join(marks)}<line x2="{_CHART_WIDTH}" stroke="#bbb"/></svg>'


def _interval_chart(comparison: Comparison) -> str:
    """Draw the difference and its interval, on an axis that has zero in the middle."""
    if comparison.interval is None or comparison.difference is None:
        marks = '<text x="300" y="35">too few sessions to draw</text>'
    else:
        scale = 250 / (max(map(abs, comparison.interval)) or 1)
        low, high, centre = (300 + scale * value for value in (*comparison.interval, comparison.difference))
        marks = (
            '<line x1="300" x2="300" y1="25" y2="62" stroke="#888" stroke-dasharray="3"/>'
            f'<line x1="{low:.1f}" x2="{high:.1f}" y1="40" y2="40" stroke="#2b6cb0" stroke-width="3"/>'
            f'<circle cx="{centre:.1f}" cy="40" r="6" fill="#2b6cb0"/>'
            f'<text x="{centre:.1f}" y="18">{figure(comparison.difference, "+")}</text>'
        )
    return (
        f"<figure><figcaption>Difference in {comparison.measure}, with its 95% interval</figcaption>"
        f'<svg viewBox="0 0 600 85" role="img">{marks}<line x1="30" x2="570" y1="62" y2="62" stroke="#bbb"/>'
        '<text x="30" y="80" text-anchor="start">lower with memories</text><text x="300" y="80">0</text>'
        '<text x="570" y="80" text-anchor="end">higher with memories</text></svg></figure>'
    )
