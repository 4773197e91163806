"""The geometry of the report's charts, which templates/parts.html.j2 draws.

Lines and dots are SVG that stretches to its box, and all text is HTML around it. So labels wrap and keep their size on
a phone, and a chart shows where scripts do not run.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

BLUE, ORANGE = "33,102,172", "179,88,6"


class Scale(NamedTuple):
    low: float
    high: float

    @classmethod
    def around(cls, values: ArrayLike, margin: float = 0.05) -> "Scale":
        numbers = np.asarray(values, dtype=float)
        low, high = float(np.nanmin(numbers)), float(np.nanmax(numbers))
        room = margin * (high - low) or (0 if high > low else abs(low) / 2 or 1)
        return cls(low - room, high + room)

    def percent(self, values: ArrayLike) -> np.ndarray:
        return (100 * (np.asarray(values, dtype=float) - self.low) / (self.high - self.low)).round(1)

    def ticks(self) -> list[float]:
        """Two to five round numbers."""
        unit = 10 ** np.floor(np.log10((self.high - self.low) / 5))
        step = next(unit * factor for factor in (1, 2, 5, 10) if unit * factor * 5 > self.high - self.low)
        return list(step * np.arange(np.ceil(self.low / step), np.floor(self.high / step) + 1))


class Line(NamedTuple):
    name: str
    x: ArrayLike
    y: ArrayLike


@dataclass(frozen=True)
class Plot:
    """Lines over whole numbers, such as k, one of which is marked."""

    title: str
    lines: list[Line]
    marked: int

    @property
    def x(self) -> Scale:
        return Scale.around(np.concatenate([line.x for line in self.lines]))

    @property
    def y(self) -> Scale:
        return Scale.around(np.concatenate([line.y for line in self.lines]), 0.1)

    @property
    def x_ticks(self) -> list[int]:
        first, last = int(np.ceil(self.x.low)), int(self.x.high)
        return list(range(max(first, 1), last + 1, 1 + (last - first) // 10))

    @property
    def y_ticks(self) -> list[tuple[float, str]]:
        values = self.y.ticks()
        for digits in range(2, 12):
            if len(set(labels := [compact(value, digits) for value in values])) == len(values):
                break
        return list(zip(values, labels, strict=True))

    def path(self, line: Line) -> str:
        return "M" + " ".join(points(self.x, self.y, line.x, line.y))

    def dots(self, line: Line) -> str:
        return dots(self.x, self.y, line.x, line.y)


class Cell(NamedTuple):
    text: str
    shade: float = 0
    """From -1, blue, to 1, orange."""
    is_bold: bool = False

    @property
    def colour(self) -> str:
        return f"rgba({BLUE if self.shade < 0 else ORANGE},{0.55 * min(1, abs(self.shade)):.2f})"


Grid = list[tuple[str, dict[int, Cell]]]
"""Rows of a heat map: a label, and a cell for each segment."""


def points(across: Scale, up: Scale, x: ArrayLike, y: ArrayLike) -> Iterable[str]:
    pairs = np.column_stack([across.percent(x), 100 - up.percent(y)])
    return (f"{a:.4g},{b:.4g}" for a, b in pairs[np.isfinite(pairs).all(axis=1)])


def dots(across: Scale, up: Scale, x: ArrayLike, y: ArrayLike) -> str:
    """Strokes of no length, whose round caps stay round when the picture is stretched.

    They are sorted, because rows come in the order of their ids, which the page must not give away.
    """
    return "".join(f"M{point}h0" for point in sorted(set(points(across, up, x, y))))


def area(heights: ArrayLike, steps: bool = False) -> str:
    """Under a curve of evenly spaced heights, or under bars."""
    y = np.asarray(heights, dtype=float)
    x = np.repeat(np.linspace(0, 1, len(y) + 1), 2)[1:-1] if steps else np.linspace(0, 1, len(y))
    outline = points(Scale(0, 1), Scale(0, 1.05 * y.max()), x, np.repeat(y, 2) if steps else y)
    return f"M0,100 {' '.join(outline)} 100,100z"


def compact(value: float, digits: int = 2, sign: str = "") -> str:
    """Short enough for an axis or a narrow cell."""
    size, suffix = next((pair for pair in ((1e6, "M"), (1e3, "k")) if abs(value) >= pair[0]), (1, ""))
    return f"{float(f'{value / size:.{digits}g}'):{sign}z.12g}{suffix}"


def percent(share: float | None) -> str:
    """Never rounded to all or none."""
    return "–" if share is None else "<1%" if 0 < share <= 0.005 else ">99%" if 0.995 <= share < 1 else f"{share:.0%}"
