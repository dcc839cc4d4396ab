"""No command deletes or replaces what it cannot show that a run wrote."""

import json
import os
import shutil
import stat
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from seq2sparse.storage.resolve import Resolver
from tests.storage.trees import output, publish_file
from tests.support.dumps import EXPECTED, write_texts
from tests.support.paths import DATA
from tests.support.running import CORPUS_C, counts, ok, run, snapshot, write_corpus, write_raw

STORED = DATA / "stored" / "v1"
WRITERS = {
    "main": "-i p.seq -o X",
    "transform": "transform --model model -i p.seq -o X",
    "cooccur": "cooccur -i p.seq -o X",
    "seqdirectory": "seqdirectory -i texts -o X",
    "split": "split -i p.seq -tr X -te Y -ss 1",
    "split-mro": "split -i p.seq -mro X -ss 1",
}


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_corpus(tmp_path / "p.seq", CORPUS_C)
    write_texts(tmp_path, {"texts/a": "tea tea", "texts/b": "pot pot"})
    shutil.copytree(STORED / "words", "model")


def do(line):
    return ok(*line.split())


def refused(line, *words, code=2):
    before = snapshot(".")
    assert run(*line.split()).refused(code, *words)
    assert snapshot(".") == before


def mine(*paths):
    write_texts(Path(), dict.fromkeys(paths, "my own work"))


def news(path="news.parquet"):
    Path(path).parent.mkdir(exist_ok=True)
    pq.write_table(pa.table({"text": list(CORPUS_C.values())}), path)


@pytest.mark.parametrize("flag", ["", "-ow"])
@pytest.mark.parametrize(
    "path",
    [
        "tfidf-vectors/train.npz",
        "tf-vectors/part-r-00000",
        "wordcount/job.py",
        "tokenized-documents/a/b.txt",
        "dictionary.file-0",
        "frequency.file-1",
        "_dropped.jsonl",
        "stdcalc/notes",
    ],
)
def test_a_name_is_no_trace_of_a_run(path, flag):
    mine(f"X/{path}")
    refused(f"-i p.seq -o X {flag}", path)


@pytest.mark.parametrize("path", ["tfidf-vectors/train.npz", "wordcount/job.py", "dictionary.file-7"])
@pytest.mark.parametrize("earlier", [None, EXPECTED / "default", STORED / "words"])
def test_what_was_added_to_a_real_run_goes_only_with_overwrite(path, earlier):
    shutil.copytree(earlier, "X") if earlier else do("-i p.seq -o X")
    mine(f"X/{path}")
    refused("-i p.seq -o X", path, "did not write")
    do("-i p.seq -o X -ow")
    assert not Path("X", path).exists()


@pytest.mark.parametrize("writer", WRITERS)
@pytest.mark.parametrize(
    "lookalike",
    [
        {"tf-vectors/_SUCCESS": ""},
        {"_run.json": '{"tool": "other", "command": "train"}'},
        {"dictionary.file-0": "", "part-m-00000": "", "training-r-00000": ""},
        {"chunk-0": "text", "test-r-00000": "text"},
    ],
)
def test_overwrite_needs_a_real_run(writer, lookalike):
    write_texts(Path("X"), lookalike | {"thesis.tex": "years"})
    refused(f"{WRITERS[writer]} -ow", "no earlier run")


def test_an_empty_folder_or_a_link_is_no_trace():
    mine("X/thesis.tex", "Y/thesis.tex")
    os.mkdir("X/tf-vectors")
    os.symlink("../model/dictionary.file-0", "Y/dictionary.file-0")
    for folder in "XY":
        refused(f"-i p.seq -o {folder} -ow", "no earlier run")


def test_another_tools_manifest_is_not_replaced_even_beside_mahouts_run():
    shutil.copytree(EXPECTED / "default", "X")
    Path("X/_run.json").write_text('{"tool": "other"}')
    refused("-i p.seq -o X", "_run.json")


def test_a_folder_that_only_looks_like_a_run_is_read():
    write_texts(Path("in"), {"dictionary.file-0": "tea tea", "tf-vectors/a": "pot pot", "b": "cup cup"})
    do("-i in -o in/out")
    assert counts("in/out")["records"] == 3


@pytest.mark.parametrize("kind", ["parquet", "npz"])
def test_a_glob_of_tables_leaves_out_the_result_beside_them(kind):
    news("X/news.parquet")
    for _ in range(2):
        do(f"-i X/*.parquet -o X --format {kind}")
        assert counts("X")["records"] == len(CORPUS_C)


def test_mahouts_scratch_folders_and_logs_go_with_its_run():
    shutil.copytree(EXPECTED / "default", "X")
    gram = "org.apache.mahout.vectorizer.collocations.llr.Gram"
    write_raw(Path("X/wordcount/subgrams/part-r-00000"), [], gram, gram)
    write_raw(Path("X/stdcalc/part-r-00000"), [], "IntWritable", "DoubleWritable")
    shutil.copytree("X/tf-vectors", "X/tf-vectors-partial/partial-0")
    mine("X/df-count/_logs/history/job_1_conf.xml", "X/df-count/.part-r-00000.crc")
    do("-i p.seq -o X")
    do("-i p.seq -o Y")
    assert snapshot("X") == snapshot("Y")


@pytest.mark.parametrize("damage", [b"", b"\0" * 100])
def test_a_damaged_result_is_made_again(damage):
    do("-i p.seq -o X")
    whole = snapshot("X")
    for path in ("dictionary.file-0", "tf-vectors/part-r-00000", "_run.json"):
        Path("X", path).write_bytes(damage)
        do("-i p.seq -o X")
        assert snapshot("X") == whole


def test_a_table_of_pairs_of_version_1_is_replaced():
    do("cooccur -i p.seq -o X --format tsv")
    manifest = json.loads(Path("X/_run.json").read_text())
    del manifest["files"]
    Path("X/_run.json").write_text(json.dumps(manifest))
    do("cooccur -i p.seq -o X --format parquet")
    assert not list(Path("X").glob("*.tsv"))


def test_an_export_in_a_runs_folder_stays():
    for line in ["-i p.seq -o X", "export -i X -o X/vectors.npz"] * 2:
        do(line)
    do("-i p.seq -o X")
    assert Path("X/vectors.npz").exists()


@pytest.mark.parametrize("source", ["X", "X/c.seq", "X/*.seq", ".//X", "{}/X", "link", "holder"])
def test_overwrite_spares_a_recorded_input(source, tmp_path):
    write_corpus(Path("X/c.seq"), CORPUS_C)
    os.symlink("X", "link")
    os.mkdir("holder")
    os.symlink("../X/c.seq", "holder/c.seq")
    do(f"-i {source.format(tmp_path)} -o X")
    refused("-i p.seq -o X -ow", "c.seq", "that run's input")
    do("-i p.seq -o X")
    refused("-i p.seq -o X -ow", "c.seq", "that run's input")
    os.rename("X/c.seq", "c.seq")
    do("-i p.seq -o X -ow")


def test_overwrite_spares_the_inputs_of_a_model_and_of_a_run_further_down():
    do("transform --model model -i p.seq -o X")
    write_corpus(Path("X/c.seq"), CORPUS_C)
    do("-i X/c.seq -o second")
    refused("transform --model second -i p.seq -o X -ow", "c.seq", "second/_run.json")
    os.rename("second", "X/second")
    refused("transform --model model -i p.seq -o X -ow", "c.seq", "X/second/_run.json")


def test_a_tool_spares_a_recorded_input_that_looks_like_its_own_output():
    write_corpus(Path("X/part-m-00000"), {f"/{key}": text for key, text in CORPUS_C.items()})
    do("-i X -o X")
    refused("seqdirectory -i texts -o X", "part-m-00000", "that run's input")


@pytest.mark.parametrize("flag", ["", "-ow"])
@pytest.mark.parametrize("key", ["doc-1", "sport/1", "https://example.org/a"])
def test_seqdirectory_spares_another_jobs_texts(key, flag):
    write_corpus(Path("X/part-m-00000"), {key: "my own work"})
    refused(f"seqdirectory -i texts -o X {flag}", "part-m-00000", "did not write")


@pytest.mark.parametrize("flags", ["", "-prefix news", "-xm sequential", "-i model/../texts/a"])
def test_seqdirectory_replaces_its_own_texts(flags):
    do(f"seqdirectory -i texts -o X {flags}")
    first = snapshot("X")
    mine("texts/c")
    do(f"seqdirectory -i texts -o X {flags}")
    assert snapshot("X") != first


@pytest.mark.parametrize("option", ["--stopWords", "--vocabulary"])
@pytest.mark.parametrize("source", ["out", "model"])
def test_no_command_writes_over_a_list_that_a_run_read(option, source):
    Path("list.txt").write_text("apple\nbanana\n")
    do(f"-i p.seq -o out -s 1 -x 100 {option} list.txt")
    refused(f"export -i {source} -o list.txt --format svm", "out/_run.json", "that run's input")


@pytest.mark.parametrize(
    ("first", "then"),
    [
        ("seqdirectory -i X -o X", "seqdirectory"),
        ("seqdirectory -i X/raw -o X", "seqdirectory"),
        ("split -i X/raw/a.txt -mro X -ss 0", "split-mro"),
        ("split -i X/raw/a.txt -tr X -te Y -ss 0", "split"),
    ],
)
def test_overwrite_spares_a_corpus_that_a_tool_read_in_its_folder(first, then):
    mine("X/raw/a.txt")
    do(first)
    do(first)
    refused(f"{WRITERS[then]} -ow", "a.txt")
    do(WRITERS[then])
    refused(f"{WRITERS[then]} -ow", "a.txt")
    shutil.rmtree("X/raw")
    do(f"{WRITERS[then]} -ow")
    assert ".holds-input" not in os.listdir("X")


@pytest.mark.parametrize(
    "copied", [["_run.json"], ["dictionary.file-0"], ["dictionary.file-0", "frequency.file-0"]]
)
def test_files_copied_from_a_run_do_not_let_overwrite_clear_a_folder(copied):
    mine("X/thesis.tex")
    for name in copied:
        shutil.copy(Path("model", name), "X")
    refused("-i p.seq -o X -ow", "thesis.tex")


def test_a_relative_input_of_version_1_is_found_from_anywhere(monkeypatch):
    write_corpus(Path("model/corpus.seq"), CORPUS_C)
    mine("corpus.seq")
    monkeypatch.chdir("texts")
    refused("-i ../p.seq -o ../model -ow", "corpus.seq")
    refused("export -i ../model -o ../corpus.seq --format svm", "that run's input")


@pytest.mark.parametrize(
    "line",
    [
        "export -i out -o {}",
        "seqdumper -i out/dictionary.file-0 -o {}",
        "vectordump -i out/tfidf-vectors/part-r-00000 -o {}",
    ],
)
@pytest.mark.parametrize("source", ["data/news.parquet", "data", "links"])
def test_no_command_writes_over_a_recorded_input(line, source):
    news("data/news.parquet")
    os.mkdir("links")
    os.symlink("../data/news.parquet", "links/n.parquet")
    do(f"-i {source} -o out")
    for name in ("data/news.parquet", "links/n.parquet"):
        refused(line.format(name), "that run's input")
    for _ in range(2):
        do(line.format("other.parquet"))


def test_the_input_of_a_run_beside_it_is_spared_by_commands_that_read_another():
    news()
    do("-i news.parquet -o out")
    do("transform --model out -i p.seq -o new")
    refused("export -i new -o news.parquet", "out/_run.json", "that run's input")
    refused("seqdumper -i p.seq -o news.parquet", "that run's input")


def test_what_any_of_many_links_leads_to_is_spared():
    write_texts(Path("data"), {f"{number:04}": f"tea w{number % 7}" for number in range(1100)})
    os.mkdir("links")
    for name in os.listdir("data"):
        os.symlink(f"../data/{name}", f"links/{name}")
    do("-i links -o out")
    refused("export -i out -o data/1099 --format svm", "that run's input")
    mine("data/other")
    do("export -i out -o data/other --format svm")


def test_what_a_link_in_the_input_of_version_1_leads_to_is_spared():
    mine("elsewhere/a")
    os.mkdir("corpus.seq")
    os.symlink("../elsewhere", "corpus.seq/link")
    refused("export -i model -o elsewhere/a --format svm", "that run's input")


def test_a_recorded_input_is_found_from_another_folder_and_after_a_move(monkeypatch, tmp_path):
    news("project/news.parquet")
    monkeypatch.chdir("project")
    do("-i news.parquet -o ../runs/out")
    monkeypatch.chdir(tmp_path)
    os.mkdir("moved")
    for name in ("project", "runs"):
        os.rename(name, f"moved/{name}")
    refused("export -i moved/runs/out -o moved/project/news.parquet", "that run's input")
    news()
    do("export -i moved/runs/out -o news.parquet")


def test_an_export_may_be_repeated_in_a_run_inside_its_input():
    do("-i texts -o texts/out")
    for _ in range(2):
        do("export -i texts/out -o texts/out/x.npz")


def test_no_single_file_replaces_a_sequencefile_or_part_of_any_run():
    do("-i p.seq -o X")
    refused("export -i model -o p.seq --format svm", "SequenceFile")
    for path in ("X/_run.json", "X/_dropped.jsonl", "X/tf-vectors/part-r-00000"):
        refused(f"export -i model -o {path} --format svm", path)
    mine("x.npz.keys.jsonl")
    refused("export -i model -o x.npz", "x.npz.keys.jsonl", "did not write")


@pytest.mark.parametrize(
    "line", ["seqdirectory -i texts -o X", "-i texts -o X", "split -i texts -mro X -ss 0"]
)
def test_overwrite_spares_what_a_link_in_the_input_leads_to(line):
    do(line)
    mine("X/notes.txt")
    os.symlink("../X/notes.txt", "texts/c")
    refused(f"{line} -ow")


@pytest.mark.parametrize("writer", WRITERS)
@pytest.mark.parametrize(("hold", "path"), [(output, "X/sub/deeper"), (publish_file, "X/sub/file")])
def test_overwrite_spares_a_live_run(writer, hold, path):
    do(WRITERS[writer])
    with hold(Resolver().locate(path)):
        refused(f"{WRITERS[writer]} -ow", "another run", "X/sub", code=1)
    mine("X/sub/.seq2sparse-output-00000000-000000000000.lock")
    do(f"{WRITERS[writer]} -ow")
    assert not Path("X/sub").exists()


@pytest.mark.parametrize(
    ("line", "path"),
    [
        ("export -i model -o x.npz", "x.npz"),
        ("export -i model -o x.npz", "x.npz.keys.jsonl"),
        ("seqdumper -i p.seq -o dump", "dump"),
        ("rowid -i model/tfidf-vectors -o X", "X/matrix"),
        ("-i p.seq -o X", "X/tokenized-documents/part-m-00000"),
        ("-i p.seq -o X -ow", "X/tf-vectors"),
    ],
)
def test_what_is_replaced_keeps_its_mode(line, path):
    do(line)
    mode = 0o700 if os.path.isdir(path) else 0o600
    os.chmod(path, mode)
    do(line)
    assert stat.S_IMODE(os.stat(path).st_mode) == mode


@pytest.mark.parametrize("place", ["X", "X/tfidf-vectors"])
def test_a_matrix_goes_with_the_run_that_it_was_made_from(place):
    do("-i p.seq -o X -nr 3")
    do(f"rowid -i X/tfidf-vectors -o {place}")
    do("-i texts -o X")
    assert not {"matrix", "docIndex"} & {path.name for path in Path("X").rglob("*")}


def test_a_matrix_of_other_vectors_stays():
    do("-i p.seq -o X")
    do("rowid -i model/tfidf-vectors -o X")
    do("-i p.seq -o X")
    assert Path("X/matrix").exists() and Path("X/docIndex").exists()


def test_a_users_files_with_the_names_of_a_split_are_kept():
    mine("X/p.seq", "Y/p.seq", "Z/training-r-00000", "Z/test-r-00000")
    refused("split -i p.seq -tr X -te Y -ss 1 -ow", "no earlier run")
    refused("split -i p.seq -mro Z -ss 1", "no earlier run")


def test_a_repeated_input_is_never_dropped():
    refused("stats -i model --input=model", "one --input")


@pytest.mark.parametrize("path", ["X/tfidf-vectors/part-r-00077", "X/tokenized-documents/part-m-00077"])
def test_a_file_is_not_a_runs_for_being_named_like_its_parts(path):
    do(WRITERS["main"])
    mine(path)
    refused(WRITERS["main"], path, "did not write")
