import io
import re
import subprocess
import sys
import tracemalloc

import pytest

from seq2sparse.errors import InputError
from seq2sparse.formats.sequencefile import blocks
from seq2sparse.formats.sequencefile.codecs import CODECS
from seq2sparse.formats.sequencefile.writer import DEFAULT_SYNC, Layout
from seq2sparse.formats.writables import coding
from seq2sparse.formats.writables.classes import BYTES, INT, STRING_TUPLE, TEXT, Compression, codec_class
from seq2sparse.limits import MAX_KEY_BYTES, MAX_RECORD_BYTES
from tests.formats.plain import (
    COMPRESSIONS,
    FRAMINGS,
    int32,
    label,
    read,
    record,
    text,
    text_records,
    vint,
    write,
)
from tests.support.paths import ROOT

MARKER = int32(-1) + DEFAULT_SYNC
BY_RECORD = [c for c in COMPRESSIONS if c and not c.block]
ZLIB_BLOCKS = Compression(codec_class("DefaultCodec"), True)
KEY = text(b"key")


def refusal(data, **options):
    """The message for a file, which must be one line and come without much memory being taken."""
    stream = io.BytesIO(data)
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match=r"^in\.seq at byte \d+[^\n]*$") as caught:
            read(stream, **options)
        assert tracemalloc.get_traced_memory()[1] < 12 << 20
    finally:
        tracemalloc.stop()
    return str(caught.value)


def block(count, *sections):
    compress = CODECS[ZLIB_BLOCKS.codec].compress
    return write([], ZLIB_BLOCKS) + MARKER + vint(count) + b"".join(text(compress(part)) for part in sections)


@pytest.mark.parametrize("compression", COMPRESSIONS, ids=label)
def test_a_file_cut_anywhere_but_between_records_is_refused(compression):
    records = text_records(4)
    data = write([[pair] for pair in records], compression)
    boundaries = {len(write([[pair] for pair in records[:count]], compression)): count for count in range(4)}
    if not (compression and compression.block):
        boundaries |= {size + len(MARKER): count for size, count in boundaries.items()}
    for size in range(len(data)):
        if size in boundaries:
            assert read(data[:size]) == records[: boundaries[size]]
        else:
            with pytest.raises(InputError, match=r"^in\.seq at byte \d+"):
                read(data[:size])


def test_the_message_gives_the_offset_of_the_record():
    sound = write([text_records(1000)])
    assert f"byte {len(sound)}: the data ends" in refusal(sound + record(KEY, text(b"value"))[:-1])
    assert f"byte {len(sound)}: a record claims" in refusal(
        sound + int32(2) + int32(3) + b"ab" + record(KEY, KEY)
    )


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "found b''"),
        (b"plain text", "found b'pla'"),
        (b"SEQ\x04" + write([])[4:], "version 4"),
        (b"SEQ\x06" + vint(2**40), "past the limit"),
        (b"SEQ\x06" + vint(-5), "negative"),
        (Layout("two\nlines", TEXT).header(), "not the name of a Java class"),
        (Layout(TEXT, TEXT, Compression("com.hadoop.compression.lzo.LzoCodec", True)).header(), "LzoCodec"),
        (write([])[:-22] + b"\x00\x01" + write([])[-20:], "compression flags"),
        (write([])[:-20] + int32(2**31 - 1), "metadata"),
    ],
)
def test_bad_headers(data, cause):
    assert cause in refusal(data)


@pytest.mark.parametrize(
    ("head", "cause"),
    [
        (int32(-2) + int32(0), "claims"),
        (int32(100) + int32(-1), "claims"),
        (int32(2**31 - 1) + int32(4) + KEY, "past the limit of 1,073,741,824"),
        (int32(2**29) + int32(2**28), "past the limit of 65,535"),
        (int32(2**29) + int32(4) + KEY + text(b"short"), "that can have 6 bytes"),
    ],
)
def test_absurd_lengths_are_refused_before_reading(head, cause):
    assert cause in refusal(write([]) + head + b"x" * (20 << 20))


@pytest.mark.parametrize("compression", FRAMINGS, ids=label)
@pytest.mark.parametrize(("key_class", "encode"), [(TEXT, text), (BYTES, lambda key: int32(len(key)) + key)])
def test_the_limit_on_keys_is_exact(compression, key_class, encode):
    longest, too_long = ([(encode(bytes(size)), KEY)] for size in (MAX_KEY_BYTES, MAX_KEY_BYTES + 1))
    assert read(write([longest], compression, (key_class, TEXT))) == longest
    assert "a key of 65,536 bytes" in refusal(write([too_long], compression, (key_class, TEXT)))


@pytest.mark.parametrize("compression", FRAMINGS, ids=label)
def test_a_damaged_marker_is_reported_by_the_range_before_it(compression):
    data = write([text_records(3), text_records(3)], compression)
    at = data.rindex(MARKER)
    assert f"byte {at}: a sync marker" in refusal(data[: at + 9] + b"?" + data[at + 10 :], stop=at - 5)


@pytest.mark.parametrize("compression", BY_RECORD, ids=label)
def test_a_value_stops_inflating_at_its_declared_length(compression):
    assert "can have 4 bytes" in refusal(write([[(KEY, KEY + bytes(16 << 20))]], compression))


@pytest.mark.parametrize(
    ("value_class", "front", "cause"),
    [(TEXT, vint(MAX_RECORD_BYTES), "past the limit"), (BYTES, int32(7), "11 bytes"), (INT, b"", "9 bytes")],
)
def test_bombs_of_each_class(value_class, front, cause):
    assert cause in refusal(write([[(KEY, front + bytes(16 << 20))]], FRAMINGS[1], (TEXT, value_class)))


@pytest.mark.parametrize("compression", FRAMINGS, ids=label)
def test_a_value_that_declares_no_length_stops_at_the_limit(compression, monkeypatch):
    data = write([[(KEY, bytes(16 << 20))]], compression, (TEXT, STRING_TUPLE))
    for module in blocks, coding:
        monkeypatch.setattr(module, "MAX_RECORD_BYTES", 1 << 20)
    assert "1,048,576" in refusal(data)


@pytest.mark.parametrize(
    ("count", "sections", "cause"),
    [
        (0, [], "claims 0 records"),
        (2**30, [], "past the limit"),
        (2, [b"\x04"], "more than its bytes can hold"),
        (1, [b"\x04\x04"], "more lengths"),
        (1, [bytes(16 << 20)], "more lengths"),
        (1, [b"\x04", KEY, vint(-1), b""], "claims"),
        (1, [b"\x04", KEY, vint(MAX_RECORD_BYTES + 1), b""], "past the limit"),
        (1, [b"\x04", KEY, vint(MAX_RECORD_BYTES), KEY], "the data ends"),
        (1, [b"\x04", bytes(16 << 20), b"\x04", KEY], "more than it declares"),
        (1, [b"\x04", KEY, b"\x04", bytes(16 << 20)], "more than it declares"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_blocks(count, sections, cause):
    assert cause in refusal(block(count, *sections))


@pytest.mark.parametrize("compression", BY_RECORD, ids=label)
def test_compressed_data_that_is_cut_or_runs_on_is_refused(compression):
    compressed = CODECS[compression.codec].compress(text(b"some words " * 20))
    for wrong in [*(compressed[:size] for size in range(1, len(compressed))), compressed + b"junk!"]:
        with pytest.raises(InputError, match=r"^in\.seq at byte \d+"):
            read(write([], compression) + record(KEY, wrong))


def test_damaged_compressed_data_leaks_no_memory():
    data = write([], FRAMINGS[1]) + record(KEY, b"not zlib")
    tracemalloc.start()
    for _ in range(20):
        with pytest.raises(InputError, match="does not inflate"):
            read(data)
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert held < 1 << 20


def test_a_snappy_block_cannot_claim_a_gigabyte():
    frame = int32(2**30) + int32(6) + bytes.fromhex("8080808004 00")
    assert "claims to hold" in refusal(
        write([], Compression(codec_class("SnappyCodec"), False)) + record(KEY, frame)
    )


def test_a_short_fuzz_run():
    run = subprocess.run(
        [sys.executable, ROOT / "scripts/fuzz.py", "--cases=2000"], capture_output=True, text=True
    )
    assert run.returncode == 0, run.stderr
    accepted, refused, faults = map(int, re.findall(r"\d+", run.stdout))
    assert accepted > 100 and refused > 1000 and faults == 0
