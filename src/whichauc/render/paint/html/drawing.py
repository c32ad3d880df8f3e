"""Turns a chart's numbers into SVG geometry that stretches with the page while its text does not."""

from itertools import pairwise

from whichauc.render.charts.shapes import Mark, Scale

# The side of a plot in its own units, each smaller than a pixel.
SIDE = 1000


def path(mark: Mark) -> str:
    corners = [(round(x * SIDE), round((1 - y) * SIDE)) for x, y in mark.xy]
    if mark.kind == "points":
        corners = list(dict.fromkeys(corners))
    moves = [(x - left, y - top) for (left, top), (x, y) in pairwise(corners)]
    start = "M{} {}".format(*corners[0])
    if mark.kind == "points":  # a line of no length with round ends stays round when the plot stretches
        return f"{start}h0" + "".join(f"m{x} {y}h0" for x, y in moves)
    return start + "".join(f"l{x} {y}" for x, y in _straightened(moves))


def _straightened(moves: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """Joins moves that continue in exactly the same direction."""
    joined: list[tuple[int, int]] = []
    for x, y in moves:
        last_x, last_y = joined[-1] if joined else (0, 0)
        if joined and x * last_y == y * last_x and x * last_x + y * last_y >= 0:
            joined[-1] = (last_x + x, last_y + y)
        else:
            joined.append((x, y))
    return joined


def percent(share: float) -> str:
    return f"{share * 100 + 0.0:.2f}".rstrip("0").rstrip(".") + "%"


class Axis:
    def __init__(self, scale: Scale) -> None:
        self.ticks = scale.ticks
        self._low, self._length = self.ticks[0][0], self.ticks[-1][0] - self.ticks[0][0]

    def at(self, value: float) -> str:
        return percent((value - self._low) / self._length)

    def width(self, span: tuple[float, float]) -> str:
        return percent((span[1] - span[0]) / self._length)
