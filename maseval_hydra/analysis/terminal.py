"""A comparison for the terminal."""

from collections.abc import Iterator
from dataclasses import dataclass

from rich.cells import cell_len
from rich.console import Console, ConsoleOptions, Group, RenderableType
from rich.padding import Padding
from rich.text import Text

from maseval_hydra.analysis import tables
from maseval_hydra.analysis.compare import Comparison
from maseval_hydra.analysis.wording import label
from maseval_hydra.terminal import plain

FLIPS_SHOWN = 4
STYLES = {"better": "green", "worse": "red", "inconclusive": ""}


@dataclass(frozen=True)
class _Table:
    """Where a name does not fit beside its figures it goes above them. rich's table would cut or fold it."""

    names: list[str]
    rows: tables.Rows

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> Iterator[Text]:
        widths = [max(len(header), *(len(row[header]) for row in self.rows)) for header in self.rows[0]]
        room = min(max(map(cell_len, ["condition", *self.names])), options.max_width - sum(widths) - 2 * len(widths))
        lines = [("condition", list(self.rows[0]), "bold")]
        lines += [(name, list(row.values()), "") for name, row in zip(self.names, self.rows, strict=True)]
        for name, cells, style in lines:
            figures = "".join(f"  {cell:>{width}}" for cell, width in zip(cells, widths, strict=True))
            if cell_len(name) > room:
                yield Text(name, style)
                name = ""
            yield Text(name + " " * (room - cell_len(name)) + figures, style)


def summary(comparison: Comparison) -> RenderableType:
    """The tables by condition, then what moves the result, the verdicts and the notes."""
    conditions = comparison.conditions
    names = [plain(each.label) for each in conditions]
    shared = f" ({label(comparison.shared)})" if comparison.shared else ""
    if len(conditions) == 1:  # Its name is long, and has nothing to be told from.
        shared, names = f"\n{names[0]}", ["all trials"]
    parts: list[RenderableType] = [Text(plain(comparison.headline + shared), "bold"), ""]
    parts += [_Table(names, tables.quality(conditions)), "", _Table(names, tables.spend(conditions)), ""]
    if comparison.effects:
        parts += [*(Text(plain(effect.sentence)) for effect in comparison.effects), ""]
    for pair in comparison.comparisons:
        parts.append(Text(plain(pair.sentence), STYLES[pair.verdict]))
        for name, tasks in (("won", pair.won), ("lost", pair.lost)):
            if tasks:
                more = f" and {len(tasks) - FLIPS_SHOWN:,} more" if len(tasks) > FLIPS_SHOWN else ""
                flips = Text(plain(f"{name}: {', '.join(tasks[:FLIPS_SHOWN])}{more}"), "dim")
                parts.append(Padding(flips, (0, 0, 0, 2), expand=False))
        parts.append("")
    parts += [Text(plain(note)) for note in comparison.notes]
    return Group(*(parts if comparison.notes else parts[:-1]))
