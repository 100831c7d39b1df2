"""A progress bar that appears once the work has proved long, if someone is watching."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

PATIENCE, REFRESH = 1.0, 0.1  # seconds


@contextmanager
def progress_bar(
    total: int, describe: Callable[[], str], show: bool | None
) -> Iterator[Callable[[int], None]]:
    """Yield `advance(amount)`. With `show=None`, the bar is for a terminal or a notebook."""
    watched = "ipykernel" in sys.modules or bool(sys.stderr and sys.stderr.isatty())
    if not (watched if show is None else show):
        yield lambda amount: None
        return
    done, due, draw = 0, time.monotonic() + (0 if show else PATIENCE), None

    def advance(amount: int) -> None:
        nonlocal done, due, draw
        done += amount
        if (now := time.monotonic()) >= due:
            due, draw = now + REFRESH, draw or _open(total, stack)
            draw(done, describe())

    with ExitStack() as stack:
        yield advance


def _open(total: int, stack: ExitStack) -> Callable[[int, str], None]:
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    bar = Progress(console=console, transient=True, auto_refresh=False, redirect_stdout=_shared())
    if console.is_jupyter:  # rich's live display needs ipywidgets; a plain line needs nothing
        stack.callback(print, "\r" + " " * 72, end="\r")
        return lambda done, text: print(f"\r{done / total:4.0%} {text:<66}", end="", flush=True)
    task = stack.enter_context(bar).add_task("", total=total)
    return lambda done, text: bar.update(task, completed=done, description=text, refresh=True)


def _shared() -> bool:
    """Whether what a callback prints would land on the bar, and so must go above it."""
    return sys.stdout.isatty()
