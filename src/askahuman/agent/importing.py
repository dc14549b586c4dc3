"""Keeps the garbage collector away from what large libraries load."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def for_good() -> Iterator[None]:
    """Imports make no garbage, so collecting would only slow them, and later pause every caller to walk them."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
