import gzip
import os
import struct
import zlib

import pytest

from seq2sparse.errors import InputError, StorageError
from seq2sparse.inputs.readers import Request, read_rows
from seq2sparse.inputs.splits import plan_splits, read_documents, read_texts
from seq2sparse.inputs.tables.readers import whole
from seq2sparse.inputs.text_files import read_text_files
from seq2sparse.limits import MAX_KEY_BYTES, MAX_RECORD_BYTES
from tests.inputs.reading import find, pairs_of, read, refusal, write
from tests.support.paths import DATA

NOBODY = 65534


def test_an_input_that_vanishes_is_named(tmp_path):
    corpus = find(write(tmp_path / "f", "words"))
    (tmp_path / "f").unlink()
    with pytest.raises(InputError, match="f vanished during the run"):
        pairs_of(corpus)


def test_an_input_that_grows_while_it_is_read_is_named(tmp_path):
    path = write(tmp_path / "f", "line\n" * 1000)
    batches = read_documents(plan_splits(find(path, input_format="lines"), 1 << 20)[0], 100)
    next(batches)
    write(path, "line\n" * 1001)
    with pytest.raises(InputError, match="f changed during the run"):
        list(batches)


def test_a_change_is_named_instead_of_the_damage_that_it_causes(tmp_path):
    data = (DATA / "inputs/small.seq").read_bytes()
    corpus = find(write(tmp_path / "f", data))
    write(tmp_path / "f", data[:-5])
    with pytest.raises(InputError, match="f changed during the run"):
        pairs_of(corpus)


def test_an_unreadable_input_is_named(tmp_path):
    write(tmp_path / "a", "words")
    write(tmp_path / "b", "words").chmod(0)
    corpus, user = find(tmp_path), os.geteuid()
    os.seteuid(user or NOBODY)  # root can read any file
    try:
        with pytest.raises(StorageError, match=f"{tmp_path}/[ab]: Permission denied"):
            pairs_of(corpus)
    finally:
        os.seteuid(user)


@pytest.mark.parametrize("name", ["small.seq", "small.jsonl"])
def test_a_crc_file_is_verified(tmp_path, name):
    data = (DATA / "inputs" / name).read_bytes()
    sums = [zlib.crc32(data[start : start + 512]) for start in range(0, len(data), 512)]
    write(tmp_path / f".{name}.crc", struct.pack(f">4si{len(sums)}I", b"crc\0", 512, *sums))
    assert len(read(write(tmp_path / name, data), split_bytes=5000)) == 74
    write(tmp_path / name, data.replace(b"sparse", b"SPARSE", 1))
    assert "does not match the checksum" in refusal(tmp_path)


def test_a_long_key_is_refused_unless_keys_are_not_needed(tmp_path):
    assert len(read(write(tmp_path / "f.csv", f"id,text\n{'k' * MAX_KEY_BYTES},x"))) == 1
    path = write(tmp_path / "f.csv", f"id,text\n{'k' * (MAX_KEY_BYTES + 1)},x")
    assert "longer than 65,535 bytes" in refusal(path)
    (split,) = plan_splits(find(path), 1 << 20)
    assert [batch.texts.to_pylist() for batch in read_texts(split, 100)] == [["x"]]


def test_a_text_file_past_the_limit_is_refused_without_reading_it(tmp_path):
    os.truncate(write(tmp_path / "f", "words " * 1000), 100 * MAX_RECORD_BYTES)
    assert "--inputFormat lines" in refusal(tmp_path)


@pytest.mark.parametrize(
    ("name", "start", "repeated", "input_format"),
    [
        ("f.gz", b"", b"a\n", None),
        ("f.gz", b"", b"a", "lines"),
        ("f.jsonl.gz", b'{"text": "', b"a", None),
        ("f.json.gz", b'[{"text": "', b"a", None),
        ("f.csv.gz", b'text\n"', b"a\n", None),
    ],
)
def test_a_decompression_bomb_stops_at_the_limit(tmp_path, name, start, repeated, input_format):
    gigabytes = gzip.compress(repeated * (1 << 20)) * 10_000
    corpus = find(write(tmp_path / name, gzip.compress(start) + gigabytes), input_format=input_format)
    (file,), request = corpus.files, Request(corpus.options, False, True, 1 << 16, record_bytes=1 << 20)
    with pytest.raises(InputError, match="the limit for one document"):
        list(
            read_text_files([whole(file)], request, True)
            if file.kind == "files"
            else read_rows(whole(file), request)
        )
