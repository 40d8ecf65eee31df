"""Makes the short text that an input gives for a file into a file of the kind that its name says."""

from __future__ import annotations

import gzip
import io
import struct
import zipfile
import zlib


def content_of(name: str, text: str) -> bytes:
    data = str(text).encode(errors="replace")
    if name.endswith(".png"):
        return _png(data)
    if name.endswith(".gz"):
        return gzip.compress(data, mtime=0)
    if name.endswith(".zip"):
        with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
            archive.writestr(zipfile.ZipInfo("a.txt"), data)
        return buffer.getvalue()
    return data


def _png(data: bytes) -> bytes:
    """A gray picture that is two pixels high, and has a column for each byte."""
    row = b"\0" + (data or b"\0")
    header = struct.pack("!IIBBBBB", len(row) - 1, 2, 8, 0, 0, 0, 0)
    chunks = (b"IHDR" + header, b"IDAT" + zlib.compress(row * 2), b"IEND")
    framed = (struct.pack("!I", len(chunk) - 4) + chunk + struct.pack("!I", zlib.crc32(chunk)) for chunk in chunks)
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)
