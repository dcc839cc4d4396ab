"""What a run's matrix must be, by the independent reader, and runs with vectors of every kind."""

import json
import struct

import numpy as np

from tests.support.paths import DATA
from tests.support.running import dictionary, records, text, write_raw

MAHOUT = DATA / "expected"
VECTOR = "org.apache.mahout.math.VectorWritable"
AWKWARD = [
    "line\nbreak",
    "cr\rlf\r\n",
    "tab\t",
    'say "hi"',
    "back\\slash",
    "sep\u2028\x85\x1c",
    "nul\0",
    "é😀",
]


def expected_matrix(folder, parts="tfidf-vectors/part-*"):
    """A dense matrix, its keys in byte order, and its terms."""
    ids = dictionary(folder)
    rows = sorted(records(folder, parts), key=lambda record: record[0].encode())
    dense = np.zeros((len(rows), len(ids)))
    for row, (_, vector) in enumerate(rows):
        dense[row, list(vector.entries)] = list(vector.entries.values())
    return dense, [key for key, _ in rows], sorted(ids, key=ids.get)


def names(export, kind):
    """A side file, read by the reader that is quickest to see a line break."""
    lines = export.with_name(f"{export.name}.{kind}.jsonl").read_text("utf-8").splitlines()
    return [json.loads(line) for line in lines]


def raw_vector(row, flags):
    """A short row as a VectorWritable: 1 dense, 2 sequential, 4 named, 8 float32."""
    number = ">f" if flags & 8 else ">d"
    if flags & 1:
        body = b"".join(struct.pack(number, value) for value in row)
    else:
        indices = np.flatnonzero(row)[:: 1 if flags & 2 else -1]
        stored = np.diff(indices, prepend=0) if flags & 2 else indices
        entries = [
            bytes([int(s)]) + struct.pack(number, row[i]) for s, i in zip(stored, indices, strict=True)
        ]
        body = bytes([len(entries)]) + b"".join(entries)
    return bytes([flags, len(row)]) + body + (b"\0\1n" if flags & 4 else b"")


def write_run(folder, ids, rows, flags=0):
    """A run as Mahout leaves it, from {term: id} and {key: row}, both in the order given."""
    entries = [(text(term), struct.pack(">i", index)) for term, index in ids.items()]
    write_raw(folder / "dictionary.file-0", entries, value_class="IntWritable")
    vectors = [(text(key), raw_vector(row, flags)) for key, row in rows.items()]
    write_raw(folder / "tfidf-vectors" / "part-r-00000", vectors, value_class=VECTOR)
    return folder
