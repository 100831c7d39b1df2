"""Images and numbers, as people type them."""

import math
import re
import sys
import unicodedata

ROWS, COLUMNS = 4, 3
_SEPARATORS = re.compile(r"""[\s,、;/|()\[\]{}【】'"\ufeff]+""")


def typed(words: list[str], wanted: str) -> str:
    """The arguments, or standard input if there are none or they are `-`."""
    if words and words != ["-"]:
        return " ".join(words)
    if not words and sys.stdin.isatty():
        raise ValueError(f"give {wanted}")
    return sys.stdin.read()


def _plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text).replace("−", "-")


def _tokens(text: str) -> list[str]:
    return [token for token in _SEPARATORS.split(text) if token]


def read_image(text: str) -> list[float]:
    """Twelve pixels, from 0 and 1 or from . and #, in any punctuation."""
    text, meanings = _plain(text), {".": 0.0, "·": 0.0, "#": 1.0}
    if any(c.isdigit() for c in text):  # then a dot is a decimal point, as NumPy prints it
        text, meanings = (
            re.sub(r"(?i)\b([01])\.0*(e[+-]0+)?(?![\d.])", r"\1", text),
            {"0": 0.0, "1": 1.0},
        )
    tokens = _tokens(text)
    for token in tokens:
        if odd := [c for c in token if c not in meanings]:
            shown = token if odd[0] in ".-" else odd[0]
            raise ValueError(f"a pixel is 0 or 1 (or else . or #), but the image has {shown!r:.30}")
    pixels = [meanings[c] for token in tokens for c in token]
    needs = "4 rows of 3, as in 011/010/010/010"
    if len(pixels) != ROWS * COLUMNS:
        raise ValueError(f"the image has {len(pixels)} pixels, but needs 12: {needs}")
    lines = ["".join(_tokens(line)) for line in re.split(r"[/\n|\]]", text)]
    for rows in (tokens, lines):
        widths = [len(row) for row in rows if row]
        if set(widths) not in ({1}, {COLUMNS}, {len(pixels)}):
            shown = ", ".join(map(str, widths))
            raise ValueError(f"the image has {len(widths)} rows of {shown}, but needs {needs}")
    return pixels


def read_numbers(text: str, how_many: int) -> list[float]:
    text, numbers = _plain(text).strip(), []
    if re.search(r"\d,\d", text) and re.search(r"\d;|\d\s+[-\d]", text):
        raise ValueError(f"{text!r:.40} mixes commas and spaces: write a decimal point as in 0.5")
    for token in _tokens(text.replace("/", "÷")):  # a fraction is not two numbers
        try:
            numbers.append(float(token))
        except ValueError:
            raise ValueError(f"{token.replace('÷', '/')!r:.30} is not a decimal number") from None
        if not math.isfinite(numbers[-1]):
            raise ValueError(f"{token!r:.30} is not a finite number")
    if len(numbers) != how_many:
        raise ValueError(f"expected {how_many} numbers, as in 1 0 0.5, but got {len(numbers)}")
    return numbers


def picture(pixels: list[float]) -> str:
    """An image for the terminal."""
    cells = ["██" if pixel else "··" for pixel in pixels]
    return "\n".join("".join(cells[k : k + COLUMNS]) for k in range(0, len(cells), COLUMNS))
