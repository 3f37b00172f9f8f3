"""Draw docs/benchmarks.svg from the tables of docs/benchmarks.md, so that the figures stand once."""

from itertools import takewhile
from pathlib import Path

from matplotlib import rcParams
from matplotlib.figure import Figure

PAGE = Path(__file__).parents[1] / "docs/benchmarks.md"
COLOURS = {"Recipe": "#a0a0a0", "This plugin": "#2b6cb0"}
PANELS = {"Hits, %": "higher is better", "False injections, %": "lower is better"}


def table_headed(title: str) -> list[dict[str, str]]:
    page = PAGE.read_text("utf-8")
    lines = takewhile(bool, page[page.index(f"| {title} |") :].split("\n"))
    header, _, *rows = ([cell.strip() for cell in line.split("|")[1:-1]] for line in lines)
    return [dict(zip(header, row, strict=True)) for row in rows]


if __name__ == "__main__":
    rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "", "font.family": "sans-serif"})
    figure = Figure(figsize=(12, 3.6), layout="constrained")
    for axes, (title, hint) in zip(figure.subplots(1, 2, width_ratios=(9, 8)), PANELS.items(), strict=True):
        rows = table_headed(title)
        for offset, (name, colour) in enumerate(COLOURS.items()):
            places = [position + 0.4 * (offset - 0.5) for position in range(len(rows))]
            axes.bar(places, [float(row[name]) for row in rows], 0.4, color=colour, label=name)
        axes.set_xticks(range(len(rows)), [row[title] for row in rows])
        axes.set_title(f"{title} ({hint})")
        axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False, loc="upper center")
    figure.savefig(PAGE.with_suffix(".svg"), metadata={"Date": None})
