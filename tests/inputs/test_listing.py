"""Which files are read, in what order, and under which keys."""

import json
import os
import pickle

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from seq2sparse.errors import StorageError
from seq2sparse.inputs.splits import plan_splits
from seq2sparse.limits import MAX_FOLDER_DEPTH
from tests.inputs.reading import find, read, refusal, row_key, write, write_texts
from tests.support.paths import DATA
from tests.support.running import counts, ok, run

CASES = DATA / "user-cases"


def keys(*paths, **options):
    return [key for key, _ in read(*paths, **options)]


def write_parquet(path, *ids):
    path.parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.table({"id": ids, "text": ids}), path)
    return path


def test_files_come_in_the_order_of_the_arguments_and_then_of_their_paths_bytes(tmp_path):
    names = ["B", "a-1", "a.txt", "a/z", "a0", "\uff21", "\U0001f375", os.fsdecode(b"\xff")]
    for name in reversed(names):
        write(tmp_path / "d" / name, "x")
    write(tmp_path / "e/1", "x")
    expected = [f"/{name}" for name in names[:-1]] + ["/\\xff"]
    assert keys(tmp_path / "d") == keys(tmp_path / "d/*") == expected
    assert keys(tmp_path / "e", tmp_path / "d") == ["/e/1"] + [f"/d{key}" for key in expected]


@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_a_linked_file_is_read_once(tmp_path, link):
    link(write_texts(tmp_path / "v1.seq", [("k", "v")]), tmp_path / "latest.seq")
    assert (
        keys(tmp_path) == keys(tmp_path / "*") == keys(tmp_path / "latest.seq", tmp_path / "v1.seq") == ["k"]
    )
    assert find(tmp_path).skipped == 1


def test_a_file_keeps_its_real_name_rather_than_a_links(tmp_path):
    write(tmp_path / "d/m/1.txt", "x")
    for name in ("current", "newest"):
        (tmp_path / "d" / name).symlink_to("m")
    (tmp_path / "d/1.csv").symlink_to("m/1.txt")
    (tmp_path / "alias").symlink_to("d")
    assert keys(tmp_path / "d") == keys(tmp_path / "d/*") == keys(tmp_path / "alias") == ["/m/1.txt"]


@pytest.mark.parametrize("store", ["../outside", ".hidden", "_store"])
def test_links_to_a_file_that_is_not_itself_read_count_once(tmp_path, store):
    (tmp_path / "d").mkdir()
    target = write_texts(tmp_path / "d" / store / "x", [("k", "v")])
    for name in "ab":
        (tmp_path / "d" / name).symlink_to(target)
    assert keys(tmp_path / "d") == ["k"]


def test_links_that_fork_and_meet_again_are_walked_once(tmp_path):
    for level in range(30):
        (tmp_path / str(level)).mkdir()
        for name in "ab":
            (tmp_path / str(level) / name).symlink_to(tmp_path / str(level + 1))
    write(tmp_path / "30/text", "x")
    assert keys(tmp_path / "0") == ["/a" * 30 + "/text"]


@pytest.mark.parametrize("data", ["part-00000", "a.txt"])
def test_a_writers_temporary_and_log_files_are_skipped(tmp_path, data):
    others = ["_temporary/0/part-00001", "_logs/history/job", "_spark_metadata/0", "x._COPYING_"]
    others += ["_committed_123", "FlumeData.1.tmp", "a.txt~", "__MACOSX/a", "Thumbs.db"]
    for name in [data, *others]:
        write(tmp_path / name, name)
    assert [text for _, text in read(tmp_path)] == [text for _, text in read(tmp_path / "*")] == [data]


def test_a_delta_table_is_refused_however_it_is_named():
    for path in ("delta", "delta/*", "delta/*.parquet"):
        assert "delta is a Delta table" in refusal(CASES / path)
    assert len(read(CASES / "delta/part-00000-b.snappy.parquet")) > 0


@pytest.mark.parametrize(
    ("kind", "log"),
    [
        ("Delta", "_delta_log/00000000000000000000.json"),
        ("Hudi", ".hoodie/hoodie.properties"),
        ("Iceberg", "metadata/v1.metadata.json"),
        ("Iceberg", "metadata/00001-9c12d441-03fe-4693-9a96-a0705ddf69c1.gz.metadata.json"),
    ],
)
def test_a_table_with_a_log_is_refused_from_above_and_from_inside(tmp_path, kind, log):
    write(tmp_path / "lake/t" / log, "{}")
    write_parquet(tmp_path / "lake/t/data/dt=1/a.parquet", "1")
    (tmp_path / "link").symlink_to(tmp_path / "lake/t/data")
    for path in ("lake", "lake/t", "lake/t/data/dt=1", "lake/t/data/*/*.parquet", "link"):
        message = refusal(tmp_path / path)
        assert f"{kind} table" in message
        assert f'format("{kind.lower()}")' in message
    assert keys(write_parquet(tmp_path / "lake/plain/a.parquet", "1").parent) == ["1"]


def test_a_map_file_is_its_data_file(tmp_path):
    for folder in ("part-r-00000", "part-r-00001"):
        write_texts(tmp_path / folder / "data", [(folder, "v")])
        write_texts(tmp_path / folder / "index", [("offset", "0")])
    assert keys(tmp_path) == ["part-r-00000", "part-r-00001"]
    assert keys(tmp_path / "part-r-00000") == keys(tmp_path / "part-r-00000/*") == ["part-r-00000"]


def test_the_side_files_of_a_dataset_are_skipped_but_are_texts_among_texts(tmp_path):
    write_parquet(tmp_path / "set/train/data-00000-of-00001.parquet", "1")
    for name in ("README.md", "dataset_dict.json", "train/dataset_info.json", "train/state.json"):
        write(tmp_path / "set" / name, "{}")
    assert (keys(tmp_path / "set"), find(tmp_path / "set").skipped) == (["1"], 4)
    for name in ("README.md", "data", "index"):
        write(tmp_path / "texts" / name, "x")
    assert keys(tmp_path / "texts") == ["/README.md", "/data", "/index"]


def test_keys_start_at_the_fixed_part_of_a_glob_whatever_it_matches(tmp_path):
    for number in (1, 2):
        write(tmp_path / f"new/c{number}/a.txt", "x")
        write(tmp_path / f"dt={number}/p.jsonl", '{"text": "x"}')
        expected = [f"/c{n}/a.txt" for n in range(1, number + 1)]
        for pattern in ("new/c*/*.txt", "new/c*", "new/{c1,c2}/a.txt"):
            assert keys(tmp_path / pattern) == expected
        assert keys(tmp_path / "dt=*/p.jsonl") == [
            row_key(f"dt={n}/p.jsonl", 1) for n in range(1, number + 1)
        ]


def test_the_keys_of_several_globs_cannot_clash(tmp_path):
    for name in ("train/pos/1.txt", "test/pos/1.txt"):
        write(tmp_path / name, "x")
    for other in ("test/*/*.txt", "test/pos"):
        assert keys(tmp_path / "train/*/*.txt", tmp_path / other) == ["/train/pos/1.txt", "/test/pos/1.txt"]


def test_a_tree_past_the_limit_of_depth_is_refused(tmp_path):
    folder = tmp_path
    for _ in range(MAX_FOLDER_DEPTH):
        (folder := folder / "d").mkdir()
    write(folder / "a", "x")
    assert len(keys(tmp_path)) == 1
    try:
        for _ in range(1100 - MAX_FOLDER_DEPTH):
            (folder := folder / "d").mkdir()
        with pytest.raises(StorageError, match=f"more than {MAX_FOLDER_DEPTH} deep"):
            find(tmp_path)
    finally:
        while not (folder / "a").exists():  # rmtree recurses, so it could not remove them.
            folder.rmdir()
            folder = folder.parent


def test_many_files_stay_packed_in_the_corpus_and_in_its_splits(tmp_path):
    for number in range(3000):
        (tmp_path / f"{number}.txt").write_text("x")
    corpus = find(tmp_path)
    splits = plan_splits(corpus, 1 << 20)
    assert len(pickle.dumps((corpus, splits))) < 40 * 3000
    assert [part.source for split in splits for part in split.ranges] == list(range(3000))
    assert [part.file for split in splits for part in split.ranges] == list(corpus.files)


def test_a_glob_of_many_files_is_recorded_by_their_folder_and_each_is_still_protected(tmp_path):
    for number in range(1100):
        write(tmp_path / f"in/a/{number}.txt", f"w{number % 5}")
    ok("-i", tmp_path / "in/*/*.txt", "-o", tmp_path / "out")
    inputs = json.loads((tmp_path / "out/_run.json").read_text())["inputs"]
    assert (counts(tmp_path / "out")["files"], len(inputs), inputs[-1]) == (1100, 1001, f"{tmp_path}/in/a")
    ok("-i", tmp_path / "in/a", "-o", tmp_path / "in/z")
    last = write(tmp_path / "in/z/last.txt", "w1")
    assert run("-i", tmp_path / "in/*/*.txt", "-o", tmp_path / "in/z", "-ow").code != 0
    assert last.exists()


def test_mahouts_other_commands_read_a_file_once_too(tmp_path):
    (tmp_path / "latest.seq").symlink_to(write_texts(tmp_path / "v1.seq", [("k", "v")]))
    write_texts(tmp_path / "v2.seq._COPYING_", [("k", "v")])
    assert ok("seqdumper", "-i", tmp_path).out.count("Key: k") == 1


def test_a_hugging_face_dataset_is_its_arrow_files_without_its_cache(tmp_path):
    for name in ("data-00000-of-00001.arrow", "cache-0123456789abcdef.arrow"):
        write(tmp_path / "train" / name, (CASES / "stream.arrow").read_bytes())
    for name in ("dataset_dict.json", "train/dataset_info.json", "train/state.json"):
        write(tmp_path / name, '{"splits": ["train"]}')
    assert [text for _, text in read(tmp_path)] == [text for _, text in read(CASES / "stream.arrow")]
