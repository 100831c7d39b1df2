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


def _tokens(text: str) -> list[str]:
    plain = unicodedata.normalize("NFKC", text).replace("−", "-")
    return [token for token in _SEPARATORS.split(plain) if token]


def read_image(text: str) -> list[float]:
    """Twelve pixels, from 0 and 1 or from . and #, in any punctuation."""
    tokens = _tokens(text)
    if any(c.isdigit() for c in text):  # then a dot is a decimal point, as NumPy prints it
        tokens = [re.sub(r"^([01])\.0*(e[+-]0+)?$", r"\1", token) for token in tokens]
        meanings = {"0": 0.0, "1": 1.0}
    else:
        meanings = {".": 0.0, "·": 0.0, "#": 1.0}
    for token in tokens:
        if odd := [c for c in token if c not in meanings]:
            shown = token if odd[0] in ".-" else odd[0]
            raise ValueError(f"a pixel is 0 or 1 (or else . or #), but the image has {shown!r:.30}")
    pixels = [meanings[c] for token in tokens for c in token]
    if len(pixels) != ROWS * COLUMNS:
        raise ValueError(
            f"the image has {len(pixels)} pixels, but needs 12: 4 rows of 3, as in 011/010/010/010"
        )
    lines = [row for row in map(_tokens, re.split(r"[/\n;|\]]", text)) if row]
    if len(lines) == COLUMNS or [len(token) for token in tokens] == [ROWS] * COLUMNS:
        raise ValueError("the image has 3 rows, but needs 4 rows of 3, as in 011/010/010/010")
    return pixels


def read_numbers(text: str, how_many: int) -> list[float]:
    numbers = []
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
