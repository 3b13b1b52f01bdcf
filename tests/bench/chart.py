"""Draws times as horizontal bars in SVG."""

from __future__ import annotations

from xml.sax.saxutils import escape

from .common import duration

_WIDTH, _LEFT, _LONGEST, _TOP, _ROW = 750, 230, 430, 48, 32


def bars(title: str, seconds: dict[str, float], highlight: str) -> str:
    height = _TOP + _ROW * len(seconds) + 8
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{_WIDTH}" height="{height}"'
        ' font-family="sans-serif" font-size="14" fill="#1f2328">',
        f'<rect width="{_WIDTH}" height="{height}" fill="white"/>',
        f'<text x="16" y="28" font-weight="bold">{escape(title)}</text>',
    ]
    for row, name in enumerate(sorted(seconds, key=seconds.__getitem__)):
        top, length = _TOP + _ROW * row, max(1, _LONGEST * seconds[name] / max(seconds.values()))
        colour, weight = ("#0969da", "bold") if name == highlight else ("#8c959f", "normal")
        text = f'y="{top + 16}" font-weight="{weight}"'
        parts += [
            f'<text x="{_LEFT - 10}" {text} text-anchor="end">{escape(name)}</text>',
            f'<rect x="{_LEFT}" y="{top}" width="{length:.1f}" height="22" fill="{colour}"/>',
            f'<text x="{_LEFT + length + 8:.1f}" {text}>{duration(seconds[name])}</text>',
        ]
    return "\n".join([*parts, "</svg>\n"])
