# SPDX-License-Identifier: GPL-2.0
"""Mark regions of a program, for "numachip stat --regions" and "numachip record".

    with numachip.region("solve"):
        solve()

Under any other command these do nothing, and no library is loaded. See libnumachip(3).
"""

import ctypes
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

__all__ = ["begin", "end", "region"]

_library = None
if "NUMACHIP_MARKERS" in os.environ:
    try:
        # Unlike CDLL, this keeps the interpreter's lock, so no other thread runs between a read
        # of the chip and the code that it is for.
        _library = ctypes.PyDLL(os.environ.get("NUMACHIP_LIBRARY", "libnumachip.so.1"))
    except OSError as error:
        print(f"numachip: the markers are off: {error}", file=sys.stderr)


def _encode(name: str) -> bytes:
    if not isinstance(name, str):
        raise TypeError(f"a region's name is a str, not {type(name).__name__}")
    return name.encode(errors="replace").replace(b"\0", b"?")


def begin(name: str) -> None:
    """Enter a region on the calling thread's chip."""
    text = _encode(name)
    if _library:
        _library.numachip_marker_begin(text)


def end(name: str) -> None:
    """Leave it, in the same thread."""
    text = _encode(name)
    if _library:
        _library.numachip_marker_end(text)


@contextmanager
def region(name: str) -> Iterator[None]:
    """Mark a with block, or as a decorator, each call of a function."""
    begin(name)
    try:
        yield
    finally:
        end(name)
