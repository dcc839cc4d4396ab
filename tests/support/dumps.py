"""For the tests of Mahout's neighbours: vectors of every kind, and Java's printing one number at a time."""

import math
import struct
from decimal import Decimal

from tests.formats.plain import varint
from tests.support.paths import DATA
from tests.support.running import text, write_raw

EXPECTED = DATA / "expected"
VECTOR = "org.apache.mahout.math.VectorWritable"
DENSE, SEQUENTIAL, NAMED, FLOAT32 = 1, 2, 4, 8
KINDS = [0, SEQUENTIAL, DENSE | SEQUENTIAL, FLOAT32, DENSE | SEQUENTIAL | FLOAT32]


def java_double(number):
    if not math.isfinite(number):
        return {"nan": "NaN", "inf": "Infinity", "-inf": "-Infinity"}[repr(number)]
    if number == 0 or 1e-3 <= abs(number) < 1e7:
        return repr(number)
    decimal = Decimal(repr(number)).normalize()
    first, *others = decimal.as_tuple().digits
    return f"{'-' * (number < 0)}{first}.{''.join(map(str, others)) or 0}E{decimal.adjusted()}"


def braces(entries):
    return "{" + ",".join(f"{label}:{java_double(value)}" for label, value in entries) + "}"


def vector(entries, size=4, name=None, flags=0):
    """A VectorWritable's bytes."""
    pack = struct.Struct(">f" if flags & FLOAT32 else ">d").pack
    data = bytes([flags | NAMED * (name is not None)]) + varint(size)
    if flags & DENSE:
        data += b"".join(pack(entries.get(index, 0)) for index in range(size))
    else:
        data, before = data + varint(len(entries)), 0
        for index in sorted(entries) if flags & SEQUENTIAL else entries:
            data += varint(index - before) + pack(entries[index])
            before = index if flags & SEQUENTIAL else 0
    return data if name is None else data + struct.pack(">H", len(name.encode())) + name.encode()


def write_vectors(path, by_key):
    return write_raw(path, [(text(key), raw) for key, raw in by_key.items()], value_class=VECTOR)


def write_dictionary(path, indices):
    pairs = [(text(term), struct.pack(">i", index)) for term, index in indices.items()]
    return write_raw(path, pairs, value_class="IntWritable")


def write_texts(folder, texts):
    for name, content in texts.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def cut_short(path):
    path.write_bytes(path.read_bytes()[:-3])
    return path
