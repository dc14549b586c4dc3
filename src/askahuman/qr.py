"""The app's address as a QR code. Each is kept, since a hundred callers may be shown the same one."""

import io
from functools import lru_cache

import segno


@lru_cache(maxsize=1)
def for_terminal(address: str) -> str:
    drawing = io.StringIO()
    segno.make(address, micro=False).terminal(drawing, compact=True, border=2)
    return drawing.getvalue()


@lru_cache(maxsize=1)
def for_page(address: str) -> str:
    return segno.make(address, micro=False).svg_data_uri(border=2, light="#fff", omitsize=True)
