"""Sentences and tables, as text for a terminal and as HTML for a notebook."""

import math
import textwrap
from collections.abc import Iterable, Sequence
from html import escape
from typing import NamedTuple

WIDTH = 80


class Table(NamedTuple):
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    names: int = 1  # how many columns hold names; the others hold numbers

    def text(self) -> str:
        lines = [self.header, *self.rows]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        aligns = "<" * self.names + ">" * len(widths)
        cells = (map("{:{}{}}".format, line, aligns, widths) for line in lines)
        return "\n".join([self.title, *("  " + "  ".join(line).rstrip() for line in cells)])

    def html(self) -> str:
        def row(tag: str, cells: Sequence[str]) -> str:
            sides = ["left"] * self.names + ["right"] * len(cells)
            form = '<{0} style="text-align:{1};padding:.2em .7em">{2}</{0}>'
            parts = map(lambda cell, side: form.format(tag, side, escape(cell)), cells, sides)
            return f"<tr>{''.join(parts)}</tr>"

        body = "".join(row("td", cells) for cells in self.rows)
        return (
            f'<p style="margin:1em 0 .2em"><b>{escape(self.title)}</b></p>'
            '<table style="margin:0;font-variant-numeric:tabular-nums">'
            f"<thead>{row('th', self.header)}</thead><tbody>{body}</tbody></table>"
        )


class Verdict:
    """The result of a check. It is true if `ok`, and shows as its sentences and tables."""

    ok: bool

    def parts(self) -> list[str | Table]:
        """The headline, and then the rest."""
        raise NotImplementedError

    def __bool__(self) -> bool:
        return self.ok

    def __repr__(self) -> str:
        return "\n\n".join(p.text() if isinstance(p, Table) else wrap(p) for p in self.parts())

    def _repr_html_(self) -> str:
        shown = (p.html() if isinstance(p, Table) else f"<p>{escape(p)}</p>" for p in self.parts())
        colour = "#2e9e5b" if self.ok else "#d9534f"
        style = f"border-left:4px solid {colour};padding-left:1em;max-width:52em"
        return f'<div style="{style}">{"".join(shown)}</div>'


def wrap(sentences: str) -> str:
    return textwrap.fill(sentences, WIDTH, break_on_hyphens=False)


def severity(error: float) -> float:
    """An order for errors in which NaN is the worst."""
    return math.inf if math.isnan(error) else error


def largest(errors: Iterable[float]) -> float:
    return max(errors, key=severity, default=0.0)


def figure(x: float) -> str:
    return f"{x + 0.0:.8g}"  # adding 0.0 turns −0 into 0
