"""Standard error, which may be closed or full without costing the result."""

import sys
from contextlib import suppress


def say(text: str, end: str = "\n") -> None:
    """Write to standard error, if that can be done."""
    if sys.stderr is not None:  # `print` would write to standard output instead.
        with suppress(OSError, ValueError):
            print(text, end=end, file=sys.stderr, flush=True)
