"""The report in words."""

import shlex

from ..text.quoting import counted, one_line, table
from .arms import Arms
from .comparison import Comparison
from .usage import Usage

COLUMNS = ("measure", "injected", "withheld", "difference", "95% interval")
CAUTION = "These are counts of what happened, not savings. Only a holdout can show what memory changes."

_TEXT_CHARS = 50


def report_text(usage: Usage, arms: Arms | None, program: str) -> str:
    """`program` is what goes before a verb where the report is read."""
    blocks = [period(usage) + "\n" + table([(f"{label}:", text) for label, text in summary_rows(usage)])]
    if rows := most_given_rows(usage, program):
        cut = [(f"{count:>5}", one_line(text, _TEXT_CHARS), command) for count, text, command in rows]
        blocks.append(f"Given to the most conversations, and how to stop each:\n{table(cut)}")
    if arms:
        blocks += [arms.verdict, table([COLUMNS, *map(cells, arms.comparisons)]), "\n".join(notes(arms))]
    return "\n\n".join(blocks if arms else [*blocks, CAUTION])


def period(usage: Usage) -> str:
    return f"From {usage.days[0]['day']} to {usage.days[-1]['day']}" if usage.days else "No conversation was logged."


def summary_rows(usage: Usage) -> list[tuple[str, str]]:
    outcomes, spent, memories = usage.outcomes, usage.learning, usage.memories
    tokens = (
        f"about {counted(usage.tokens, 'token')} ({usage.tokens / max(1, usage.conversations):,.0f} a conversation)"
    )
    cost = f"{counted(spent.calls, 'model call')} and {counted(spent.tokens, 'token')}"
    cost += f", ${spent.dollars:,.2f} as the client reported" if spent.dollars else ""
    learned, given = sum(one["is_learned"] for one in memories), sum(one["given"] > 0 for one in memories)
    failed = counted(outcomes.remedies, "failed command")
    again = f"{counted(outcomes.problems_again, 'problem')} and {counted(outcomes.rules_again, 'rule')}"
    rows = [
        ("Conversations", f"{usage.conversations:,}, of which {usage.conversations_given:,} got something"),
        ("Deliveries", f"{usage.deliveries:,}, of {tokens}, besides MEMORY.md and handoffs"),
        ("Learning cost", cost if spent.calls else "nothing, since no model was called"),
        (
            "Memories now",
            f"{learned:,} learned and {len(memories) - learned:,} saved, of which {given:,} had a delivery",
        ),
        ("Commands held", f"{usage.held:,}"),
        ("Remedies", f"given for {failed}, of which {outcomes.remedies_passed:,} then passed"),
        ("Came up again", f"{again}, in conversations that had been given them"),
    ]
    if outcomes.unrecorded:
        rows.append(("Not known", f"what followed in {counted(outcomes.unrecorded, 'conversation')} with no record"))
    return rows


def most_given_rows(usage: Usage, program: str) -> list[tuple[str, str, str]]:
    rows = []
    for one in usage.most_given:
        words = ["forget", "--", one["name"]] if one["name"].startswith("-") else ["forget", one["name"]]
        rows.append((f"{one['given']:,}", one["text"], f"{program} {shlex.join(words)}"))
    return rows


def figure(value: float | None, sign: str = "") -> str:
    return "-" if value is None else f"{value:{sign},.{0 if abs(value) >= 1000 else 3}f}"


def cells(comparison: Comparison) -> tuple[str, ...]:
    return (
        comparison.measure,
        f"{figure(comparison.injected_mean)} (n={comparison.injected_n})",
        f"{figure(comparison.withheld_mean)} (n={comparison.withheld_n})",
        figure(comparison.difference, "+"),
        " to ".join(figure(end, "+") for end in comparison.interval) if comparison.interval else "-",
    )


def notes(arms: Arms) -> list[str]:
    lines = [f"{counted(arms.sessions, 'session')}, {arms.eligible:,} under a holdout with something to recall."]
    if arms.unmatched_grades:
        names = ", ".join(one_line(name, 60) for name in arms.unmatched_grades[:5])
        lines.append(f"{counted(len(arms.unmatched_grades), 'unmatched grade')}, such as: {names}")
    return lines + arms.remarks
