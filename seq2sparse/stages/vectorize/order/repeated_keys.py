"""Records that share a key: finding them, refusing them, and giving their document its place.

Each task reads one range of a spill whose key is the records' own.
"""

from collections.abc import Sequence
from functools import partial
from hashlib import sha256

import numpy as np
import pyarrow as pa

from seq2sparse.arrays.basics import Mask, to_arrow, to_numpy
from seq2sparse.arrays.buffers import lengths_of, replace_rows
from seq2sparse.engines.workspace import Driver, Workspace
from seq2sparse.spill.merge import Spill
from seq2sparse.spill.order import key_starts
from seq2sparse.spill.segments import LONG_KEY_BYTES, Key, KeyRange, Segment, table, write_segment


class RepeatedKeyError(Exception):
    """Carries the key and the numbers of two files to the driver, which knows their names."""


def document_starts(records: pa.RecordBatch, key_range: KeyRange) -> Mask:
    """True at the first record of each key. Only records whose source is negative may share a key."""
    starts, sources = key_starts(records["key"]), to_numpy(records["source"])
    before = np.concatenate([sources[:1], sources[:-1]])
    # A fragment's key is repeated by definition.
    is_repeat = ~starts | (key_range.fragment is not None)
    for row in np.flatnonzero(is_repeat & (np.maximum(sources, before) >= 0))[:1]:
        key = records["key"][row].as_py().decode(errors="replace")
        raise RepeatedKeyError(key, int(before[row]), int(sources[row]))
    return starts


def spill_keys(space: Workspace, batches: Sequence[pa.RecordBatch]) -> Segment:
    """For `any_key_merges`. A long key ends in its digest, which spares the scratch space."""
    keys, sources = (pa.concat_arrays([batch[name] for batch in batches]) for name in ("key", "source"))
    long = {row: keys[row].as_py() for row in np.flatnonzero(lengths_of(keys) > LONG_KEY_BYTES).tolist()}
    short = {row: key[:LONG_KEY_BYTES] + sha256(key).hexdigest().encode() for row, key in long.items()}
    return write_segment(space, table(key=replace_rows(keys, short), source=sources))


def any_key_merges(driver: Driver, keys: Spill) -> bool:
    """Whether a key repeats where that is allowed. Any other repeat is an error."""
    found = driver.map("checking keys", _has_repeat, keys.ranges(split_keys=True))
    keys.remove()
    return any(found)


def place_documents(driver: Driver, records: Spill, *, keep_last: bool, by_position: bool) -> Spill:
    """Spills the records again, each with the position of its key's first record, or only each key's last.

    With `by_position` that position becomes the key of the spill, and the record's own moves to `own_key`.
    """
    ranges = records.ranges(split_keys=True)
    # No fragment of a key can tell by itself whether it holds the first record, or the last.
    fragments = [rows for rows in ranges if rows.fragment is not None]
    ends: dict[Key, list[int]] = {}
    for rows, positions in zip(
        fragments, driver.map("finding repeats", _end_positions, fragments), strict=True
    ):
        ends.setdefault(rows.low, []).extend(positions)
    places = {key: max(found) if keep_last else min(found) for key, found in ends.items() if found}
    items = [(rows, places.get(rows.low)) for rows in ranges]
    segments = driver.map("ordering rows", partial(_place, driver.space, keep_last, by_position), items)
    records.remove()
    return Spill(driver, segments)


def _has_repeat(key_range: KeyRange) -> bool:
    return not document_starts(key_range.read(), key_range).all() or key_range.fragment is not None


def _end_positions(key_range: KeyRange) -> list[int]:
    positions = to_numpy(key_range.read_unsorted()["position"])
    return [int(positions.min()), int(positions.max())] if len(positions) else []


def _place(
    space: Workspace, keep_last: bool, by_position: bool, item: tuple[KeyRange, int | None]
) -> Segment:
    key_range, place_of_fragment = item
    records = key_range.read()
    positions, starts = to_numpy(records["position"]), key_starts(records["key"])
    places = positions[np.roll(starts, -1) if keep_last else starts].take(np.cumsum(starts) - 1)
    if place_of_fragment is not None:
        places[:] = place_of_fragment
    records = records.drop_columns(["position"])
    if by_position:
        records = records.append_column("own_key", records["key"]).set_column(0, "key", to_arrow(places))
    if keep_last:
        records = records.take(to_arrow(np.flatnonzero(positions == places)))
    return write_segment(space, records)
