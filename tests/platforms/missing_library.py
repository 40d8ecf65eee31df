"""Writes the `bcryptprimitives.dll` that Wine 8 lacks, and that watchfiles, pydantic and all else in Rust need.

missing_library.py FOLDER

It holds no code: its one export is forwarded to an older function that does the same.
"""

import struct
import sys
from pathlib import Path

NAME, EXPORT, FORWARDED_TO = b"bcryptprimitives.dll\0", b"ProcessPrng\0", b"advapi32.SystemFunction036\0"
PAGE, BLOCK = 0x1000, 0x200  # The alignments in memory and in the file. The one section is at the first of each.


def export_section():
    """The export directory, its three tables of one entry each, and their texts."""
    functions, names, ordinals, own_name = PAGE + 40, PAGE + 44, PAGE + 48, PAGE + 50
    export = own_name + len(NAME)
    directory = struct.pack("<12x7I", own_name, 1, 1, 1, functions, names, ordinals)
    return directory + struct.pack("<IIH", export + len(EXPORT), export, 0) + NAME + EXPORT + FORWARDED_TO


def library():
    """A 64-bit library in Microsoft's PE format."""
    exports = export_section()
    dos = struct.pack("<2s58xI", b"MZ", 64)
    coff = struct.pack("<4sHH12xHH", b"PE", 0x8664, 1, 240, 0x2022)
    layout = struct.pack("<H22xQII", 0x20B, 0x1_8000_0000, PAGE, BLOCK)
    layout += struct.pack("<6H4xII4xHH", 6, 0, 0, 0, 6, 0, 2 * PAGE, BLOCK, 3, 0x140)
    directories = struct.pack("<36xIII120x", 16, PAGE, len(exports))
    section = struct.pack("<8s4I12xI", b".edata", len(exports), PAGE, BLOCK, BLOCK, 0x4000_0040)
    return (dos + coff + layout + directories + section).ljust(BLOCK, b"\0") + exports.ljust(BLOCK, b"\0")


if __name__ == "__main__":
    Path(sys.argv[1], "bcryptprimitives.dll").write_bytes(library())
