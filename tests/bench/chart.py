"""Draws the stopwatch's rows in SVG: each model's time as a share of the original's."""

from __future__ import annotations

import argparse
import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import geometric_mean
from xml.sax.saxutils import escape

from .common import duration

Shares = dict[str, float]  # by tool

_WIDTH = 750
_OWN, _GREY, _FAINT = "#0969da", "#8c959f", "#d8dee4"
# Peers differ in both shape and colour. A shape is a path around its middle.
_MARKS = (
    ("m-4,0 a4,4 0 1 0 8,0 a4,4 0 1 0 -8,0", "#e69f00"),
    ("m-3.5,-3.5 h7 v7 h-7 z", "#009e73"),
    ("m0,-4.5 l4.5,8 h-9 z", "#d55e00"),
    ("m0,-5 l5,5 l-5,5 l-5,-5 z", "#cc79a7"),
    ("m0,4.5 l4.5,-8 h-9 z", "#57606a"),
)


def _text(x: float, y: float, words: str, anchor: str = "start", *, bold: bool = False) -> str:
    style = f'text-anchor="{anchor}"' + ' font-weight="bold"' * bold
    return f'<text x="{x:.1f}" y="{y:.1f}" {style}>{escape(words)}</text>'


def _box(x: float, y: float, width: float, height: float, colour: str) -> str:
    return f'<rect x="{x:.1f}" y="{y:.1f}" width="{width:.1f}" height="{height}" fill="{colour}"/>'


def _mark(x: float, y: float, peer: int) -> str:
    shape, colour = _MARKS[peer]
    return f'<path d="M{x:.1f},{y:.1f} {shape}" fill="{colour}" stroke="white" stroke-width="0.7"/>'


def _picture(title: str, height: int, parts: Sequence[str]) -> str:
    head = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{_WIDTH}" height="{height}"'
        ' font-family="sans-serif" font-size="14" fill="#1f2328">'
    )
    ground = _box(0, 0, _WIDTH, height, "white")
    return "\n".join([head, ground, _text(16, 28, title, bold=True), *parts, "</svg>\n"])


def bars(title: str, seconds: dict[str, float], highlight: str) -> str:
    left, longest, first, step = 230, 430, 48, 32
    parts = []
    for row, name in enumerate(sorted(seconds, key=seconds.__getitem__)):
        top, length = first + step * row, max(1, longest * seconds[name] / max(seconds.values()))
        own = name == highlight
        parts += [
            _text(left - 10, top + 16, name, "end", bold=own),
            _box(left, top, length, 22, _OWN if own else _GREY),
            _text(left + length + 8, top + 16, duration(seconds[name]), bold=own),
        ]
    return _picture(title, first + step * len(seconds) + 8, parts)


def _mean(workloads: Sequence[Shares]) -> Shares:
    """Where a tool has no right result, its user is left with the original."""
    tools = dict.fromkeys(tool for shares in workloads for tool in shares)
    return {tool: geometric_mean(shares.get(tool, 1) for shares in workloads) for tool in tools}


class _ShareChart:
    LEFT, UNIT, TOP, STEP = 205, 400, 96, 26
    LARGEST = 1.2  # a larger share is drawn here

    def __init__(self, workloads: dict[str, list[Shares]]) -> None:
        self.models = {model: _mean(shares) for model, shares in workloads.items()}
        self.mean = _mean([shares for some in workloads.values() for shares in some])
        self.peers = [tool for tool in self.mean if tool not in ("original", "rewire")]
        self.bottom = self.TOP + self.STEP * (len(self.models) + 1) + 10

    def x(self, share: float) -> float:
        return self.LEFT + self.UNIT * min(share, self.LARGEST)

    def legend(self) -> Iterator[str]:
        yield from (_box(16, 44, 22, 12, _OWN), _text(44, 55, "Rewire"))
        x = 122.0
        for number, peer in enumerate(self.peers):
            yield from (_mark(x, 50, number), _text(x + 11, 55, peer))
            x += 40 + 7.2 * len(peer)

    def axis(self) -> Iterator[str]:
        for share in (0, 0.25, 0.5, 0.75, 1):
            colour, label = (_GREY, "1 (original)") if share == 1 else (_FAINT, f"{share:g}")
            yield _box(self.x(share), self.TOP - 4, 1, self.bottom - self.TOP + 4, colour)
            yield _text(self.x(share), self.TOP - 10, label, "middle")

    def row(self, top: float, name: str, shares: Shares, *, bold: bool = False) -> Iterator[str]:
        yield _text(self.LEFT - 52, top + 17, name, "end", bold=bold)
        yield _text(self.LEFT - 8, top + 17, f"{shares['rewire']:.2f}", "end", bold=True)
        yield _box(self.LEFT, top + 3, self.x(shares["rewire"]) - self.LEFT, 18, _OWN)
        for number, peer in enumerate(self.peers):
            if peer in shares:
                height = 12 + 4 * (number - (len(self.peers) - 1) / 2)
                yield _mark(self.x(shares[peer]), top + height, number)
        if beyond := [share for share in shares.values() if share > self.LARGEST]:
            yield _text(self.x(self.LARGEST) + 10, top + 17, f"to {max(beyond):.1f}")

    def svg(self) -> str:
        parts = [*self.legend(), *self.axis()]
        ranked = sorted(self.models.items(), key=lambda item: item[1]["rewire"])
        for number, (name, shares) in enumerate(ranked):
            parts += self.row(self.TOP + self.STEP * number, name, shares)
        parts += self.row(self.bottom - self.STEP, "Geometric mean", self.mean, bold=True)
        if self.peers:
            note = "A peer with no right result has no mark, and counts as 1 in the mean."
            parts.append(_text(16, self.bottom + 24, note))
        title = "Running time in ONNX Runtime, as a share of the original's (less is faster)"
        return _picture(title, self.bottom + 38, parts)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tests.bench.chart", description=__doc__)
    parser.add_argument("rows", type=Path, metavar="ROWS.json", help="from the stopwatch's --json")
    parser.add_argument("chart", type=Path, metavar="CHART.svg")
    args = parser.parse_args()
    workloads = defaultdict(list)
    for row in json.loads(args.rows.read_text()):
        workloads[row["case"]].append(row["shares"])
    args.chart.write_text(_ShareChart(workloads).svg())


if __name__ == "__main__":
    main()
