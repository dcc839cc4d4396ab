import csv
import struct
import tracemalloc

import pytest

from tests.support.dumps import (
    EXPECTED,
    KINDS,
    VECTOR,
    braces,
    cut_short,
    vector,
    write_dictionary,
    write_vectors,
)
from tests.support.running import CORPUS_C, dictionary, ok, records, run, snapshot, write_corpus, write_raw


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_dictionary(tmp_path / "dictionary.file-0", {"a": 0, "b": 1})
    write_dictionary(tmp_path / "dictionary.file-1", {"d": 3, "c": 2})
    write_rows(tmp_path, 0)


def write_rows(folder, flags):
    first = {"k1": vector({3: 2.0, 0: 0.5, 1: -4.0}, 4, "one", flags), "k2": vector({}, 4, "two", flags)}
    write_vectors(folder / "v" / "part-0", first)
    write_vectors(folder / "v" / "part-1", {"k3": vector({2: 1.0, 1: 1.0}, 4, None, flags)})


def dump(flags):
    return ok("vectordump", *flags.split()).out.splitlines()


PLAIN = ["{0:0.5,1:-4.0,3:2.0}", "{}", "{1:1.0,2:1.0}"]
TERMS = ["{a:0.5,b:-4.0,d:2.0}", "{}", "{b:1.0,c:1.0}"]
ROWS = ["0.5,-4.0,0.0,2.0", "0.0,0.0,0.0,0.0", "0.0,1.0,1.0,0.0"]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    ("short", "long", "expected"),
    [
        ("-q", "--quiet", PLAIN),
        ("-d dict* -dt sequencefile", "--dictionary dictionary.file-0 dictionary.file-1", TERMS),
        ("-p -ni 1", "--printKey --numItems 1", [f"k1\t{PLAIN[0]}"]),
        ("-sort", "--sortVectors", ["{3:2.0,0:0.5,1:-4.0}", *PLAIN[1:]]),
        ("-vs 1", "--vectorSize 1", ["{0:0.5}", "{}", "{1:1.0}"]),
        ("-sort -vs 1", "--vectorSize=1 --sortVectors", ["{3:2.0}", "{}", "{1:1.0}"]),
        ("-fi two -ni 1", "--filter none two --numItems 1", ["{}"]),
        ("-fi none", "--filter none --filter neither", PLAIN[2:]),
        ("-N -p", "--nameOnly -p", ["k1\tone", "k2\ttwo"]),
        ("-sz", "--sizeOnly", ["one:4", "two:4", "0:4"]),
        ("-c -d dict*", "--csv -d dict* --dictionaryType sequencefile", ["#a,b,c,d", *ROWS]),
        ("-c -n", "--csv --namesAsComments", ["#one", ROWS[0], "#two", *ROWS[1:]]),
        ("-c -p -fi none", "--csv -p -fi none", [f"k3\t{ROWS[2]}"]),
    ],
)
def test_flags_in_both_spellings_on_every_kind_of_vector(tmp_path, kind, short, long, expected):
    write_rows(tmp_path, kind)
    assert dump(f"-i v {short}") == dump(f"--input v {long}") == expected


@pytest.mark.parametrize("flag", ["-p", "-sort", "--csv", "-N", "-sz"])
def test_a_switch_ignores_any_value_but_false(flag):
    on = dump(f"{flag} -i v")
    assert on != PLAIN
    for words in (f"{flag} true", f"{flag} v/part-0", f"{flag}=yes", f"{flag} false {flag}"):
        assert dump(f"{words} -i v") == dump(f"-i v {words}") == on
    for words in (f"{flag} false", f"{flag}=FALSE", f"{flag} {flag} false"):
        assert dump(f"-i v {words}") == PLAIN
    assert run("vectordump", "-i", "v", flag, "one", "two").refused(2, "two")


def test_vectors_as_keys(tmp_path):
    write_raw(tmp_path / "keys", [(vector({1: 1.0}), struct.pack(">i", -5))], VECTOR, "IntWritable")
    assert dump("-i keys -u") == ["{1:1.0}"]
    assert dump("-i keys --useKey true -p -c") == ["-5\t0.0,1.0,0.0,0.0"]
    assert run("vectordump", "-i", "keys").refused(1, "IntWritable", "give -u")
    assert run("vectordump", "-i", "v", "-u").refused(1, "leave out -u")


def test_a_dictionary_with_gaps(tmp_path):
    write_dictionary(tmp_path / "DICT", {"a": 0, "z": 7})
    write_vectors(tmp_path / "in", {"k": vector({7: 1.0}, 8)})
    assert dump("-i in -d DICT -dt sequencefile -o f") == []
    assert (tmp_path / "f").read_text() == "{z:1.0}\n"
    assert dump("-i in -d DICT -c")[0] == "#a,,,,,,,z"
    assert run("vectordump", "-i", "v", "-d", "DICT").refused(1, "no term for index 1")


def test_a_text_dictionary(tmp_path):
    content = "\ufeff4\r\n#term\tdoc freq\tidx\r\nb\t9\t1\r\na\t9\t0\r\nc\t9\t2\r\n\r\nd\t1\t3"
    (tmp_path / "terms.txt").write_bytes(content.encode())
    assert dump("-i v -d terms.txt") == dump("-i v -d terms.txt -dt text") == TERMS


@pytest.mark.parametrize("case", ["bigrams", "named-sequential", "norm-2", "reducers-3"])
def test_mahouts_own_output(case):
    folder = EXPECTED / case
    terms = {index: term for term, index in dictionary(folder).items()}
    rows = records(folder, "tfidf-vectors/part-*")
    best = [(key, sorted(row.entries.items(), key=lambda pair: (-pair[1], pair[0]))[:9]) for key, row in rows]
    command = ["vectordump", "-i", folder / "tfidf-vectors", "-d", folder / "dictionary.file-*"]
    assert ok(*command, "-p", "-sort", "-vs", 9).out.splitlines() == [
        f"{key}\t{braces((terms[index], value) for index, value in entries)}" for key, entries in best
    ]
    header, *table = csv.reader(ok(*command, "-c").out.removeprefix("#").splitlines())
    assert header == list(terms.values())
    assert [list(map(float, cells)) for cells in table] == [
        [row.entries.get(index, 0) for index in terms] for _, row in rows
    ]


def test_csv_is_quoted_and_holds_no_formula(tmp_path):
    terms = ["1,000", 'say "hi"', "=1+1", "@me", "+a", "-b", "-5", "a-b"]
    write_dictionary(tmp_path / "terms", {term: index for index, term in enumerate(terms)})
    write_vectors(tmp_path / "in", {"=2+2": vector({0: -1.0}, 1, "a,=3+3")})
    assert dump("-i in -d terms -c -n") == [
        '#"1,000","say ""hi""",\'=1+1,\'@me,\'+a,\'-b,-5,a-b',
        '#"a,\'=3+3"',
        "-1.0",
    ]
    assert dump("-i in -c -p") == ["'=2+2\t-1.0"]
    assert dump("-i in -p") == ["=2+2\t{0:-1.0}"]


def test_csv_rows_may_differ_in_width(tmp_path):
    write_vectors(tmp_path / "v" / "part-2", {"k4": vector({}, 0), "k5": vector({0: 1e-5}, 1)})
    assert dump("-i v -c") == [*ROWS, "", "1.0E-5"]


def test_a_wide_csv_row_is_not_held_in_memory(tmp_path):
    write_vectors(tmp_path / "wide", {"k": vector({5: 1.0}, 10_000_000)})
    dump("-i v -c")  # So that no import is measured.
    tracemalloc.start()
    try:
        dump("-i wide -c -o wide.csv")
        assert tracemalloc.get_traced_memory()[1] < 15_000_000
    finally:
        tracemalloc.stop()
    assert (tmp_path / "wide.csv").stat().st_size == 40_000_000


@pytest.mark.parametrize(
    ("flags", "code", "words"),
    [
        ("-i dictionary.file-0", 1, "not vectors"),
        ("-i short", 1, "short at byte"),
        ("-i v -d dictionary.file-0", 1, "no term for index 3"),
        ("-i v -d v", 1, "not Text and IntWritable"),
        ("-i v -d dict* twice", 1, "repeated"),
        ("-i v -d dict* -dt text", 1, "leave out -dt"),
        ("-i v -d old", 1, "line 1"),
        ("-i v -d old -dt sequencefile", 1, "SequenceFile"),
        ("-i v -d none", 1, "no terms"),
        ("-i v -dt lucene", 2, "sequencefile"),
        ("-i v -o v/part-1", 2, "is a SequenceFile"),
        ("-i v -d dict* -o dictionary.file-1", 2, "is a SequenceFile"),
    ],
)
def test_refusals_leave_the_old_dump(tmp_path, flags, code, words):
    cut_short(write_vectors(tmp_path / "short", {"k": vector({1: 1.0})}))
    write_dictionary(tmp_path / "twice", {"x": 1})
    write_dictionary(tmp_path / "none", {})
    (tmp_path / "old").write_text("old")
    (tmp_path / "dump").write_text("kept")
    assert run("vectordump", "-o", "dump", *flags.split()).refused(code, words)
    assert (tmp_path / "dump").read_text() == "kept"


@pytest.mark.parametrize("command", ["seqdumper", "vectordump"])
class TestTheDumpsFile:
    @pytest.mark.parametrize("pattern", ["v", "v/*"])
    def test_a_second_run_does_not_read_it(self, tmp_path, command, pattern):
        expected = ok(command, "-i", pattern).out
        for _ in range(2):
            ok(command, "-i", pattern, "-o", "v/dump.txt")
            assert (tmp_path / "v/dump.txt").read_text() == expected

    @pytest.mark.parametrize(
        ("name", "words"),
        [("dictionary.file-0", "SequenceFile"), ("_run.json", "manifest"), ("d.txt.gz", "does not compress")],
    )
    def test_refusals(self, tmp_path, command, name, words):
        (tmp_path / "_run.json").write_text("{}")
        before = snapshot(tmp_path)
        assert run(command, "-i", "v", "-o", name).refused(2, words)
        assert snapshot(tmp_path) == before

    def test_a_dash_is_standard_output(self, command):
        assert ok(command, "-i", "v", "-o", "-") == ok(command, "-i", "v")


def test_a_runs_folder_gives_its_final_vectors_and_its_terms(tmp_path):
    source = write_corpus(tmp_path / "in.seq", CORPUS_C)
    ok("-i", source, "-o", "ours", "-nr", 2, "-wt", "tf")
    for folder, vectors in [("ours", "tf-vectors"), (EXPECTED / "bigrams", "tfidf-vectors")]:
        lines = dump(f"-i {folder} -p")
        assert lines and lines == dump(f"-i {folder}/{vectors} -d {folder}/dictionary.file-* -p")
    assert "/a/1\t{a:2.0,b:1.0}" in dump("-i ours -p -d dictionary.file-*")
    dump("-i ours -o ours/dump.txt")
    assert "{apple:2.0,banana:1.0}" in (tmp_path / "ours" / "dump.txt").read_text()
    (tmp_path / "ours" / "tf-vectors" / "part-r-00001").unlink()
    assert run("vectordump", "-i", "ours").refused(1, "part-r-00001 is missing")
    ok("-i", source, "-o", "matrix", "--format", "npz")
    assert run("vectordump", "-i", "matrix").refused(1, "--format npz", "export -i FOLDER -o FILE.jsonl")
    ok("export", "-i", "matrix", "-o", "rows.jsonl")
