import csv
import gzip

import pytest

from seq2sparse.options.tokens import ANALYZER_NAMES
from tests.support.running import counts, ok, run

NEIGHBOURS = {
    "w1": "w2 w3",
    "w2": "w1 w3 w4",
    "w3": "w1 w2 w4 w5",
    "w4": "w2 w3 w5 w6",
    "w5": "w3 w4 w6",
    "w6": "w4 w5",
}


@pytest.fixture
def cooccur(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def table(content, *options, name="in.txt"):
        (tmp_path / name).write_bytes(content)
        ok("cooccur", "-i", name, "-o", "out", *options)
        return (tmp_path / "out" / "part-r-00000").read_text()

    return table


def test_the_table_of_six_words(cooccur):
    rows = [
        (left, right, 1 / len(others.split()))
        for left, others in NEIGHBOURS.items()
        for right in others.split()
    ]
    assert cooccur(b"w1 w2 w3 w4 w5 w6\n") == "".join(f"({a},{b})\t{value!r}\n" for a, b, value in rows)


def test_line_ends_marks_and_compression_change_nothing(cooccur):
    clean = cooccur(b"a b c\nalone\nb a\n")
    assert "alone" not in clean
    assert cooccur(b"\xef\xbb\xbfa b c\r\n\r\nalone\r\nb a") == clean
    assert cooccur(gzip.compress(b"a b c\nalone\nb a\n"), name="in.txt.gz") == clean


def test_a_word_neighbours_itself_and_a_star_is_a_word(cooccur):
    assert cooccur(b"a * a", "--measure", "count") == "(*,a)\t2\n(a,*)\t2\n(a,a)\t2\n"


def test_the_window_may_be_a_property(cooccur):
    assert cooccur(b"a b c", "-Dneighbor.window=1") == "(a,b)\t1\n(b,a)\t0.5\n(b,c)\t0.5\n(c,b)\t1\n"


def test_stop_words_leave_no_gap(cooccur):
    assert cooccur(b"Tea and the Pot", "-a", "standard", "--window", 1) == "(pot,tea)\t1\n(tea,pot)\t1\n"


def test_rare_pairs_stay_in_the_totals(cooccur):
    assert cooccur(b"a b\na b\na b\na c", "--minCount", 2) == "(a,b)\t0.75\n(b,a)\t1\n"


def test_a_text_that_ends_in_a_line_break_has_no_empty_last_line(cooccur, tmp_path):
    cooccur(b'{"text": "a b\\nc\\n"}\n{"text": "d\\r\\n\\r\\n"}', name="in.jsonl")
    assert counts(tmp_path / "out")["lines"] == 4


def test_a_language_brings_the_standard_analyzer(cooccur):
    assert cooccur(b"L'homme et les chats.", "--language", "french") == "(chat,homm)\t1\n(homm,chat)\t1\n"


def test_html_is_stripped_before_it_is_cut_into_contexts(cooccur):
    page = b"<script>\nvar x\n</script><p>a\nb</p><p>c<br>d</p>"
    pairs = cooccur(page, "--stripHtml", "--context", "paragraph")
    assert pairs == "(a,b)\t1\n(b,a)\t1\n(c,d)\t1\n(d,c)\t1\n"
    assert cooccur(page + b"e f", "--stripHtml") == "(e,f)\t1\n(f,e)\t1\n"


def test_charsets(cooccur):
    assert cooccur(b"caf\xe9 x", "--charset", "latin1").startswith("(café,x)")
    assert run("cooccur", "-i", "in.txt", "-o", "out").refused(1, "in.txt", "--charset", "--decodeErrors")
    assert cooccur(b"caf\xe9 x", "--decodeErrors", "replace").startswith("(caf\ufffd,x)")


def test_a_tsv_reader_gets_the_words_back(tmp_path):
    (tmp_path / "in.txt").write_text('"quoted mid"dle')
    ok("cooccur", "-i", tmp_path / "in.txt", "-o", tmp_path / "out", "--format", "tsv")
    with open(tmp_path / "out" / "part-r-00000.tsv", newline="") as file:
        assert [row["left"] for row in csv.DictReader(file, delimiter="\t")] == ['"quoted', 'mid"dle']


@pytest.mark.parametrize(
    ("content", "options", "code", "words"),
    [
        ("one\ntwo\n", [], 1, ["no pair"]),
        ("", [], 1, ["no pair"]),
        ("a b", ["--minCount", 5], 1, ["--minCount 1 would work"]),
        ("a a", ["--measure", "ppmi"], 1, ["--measure ppmi"]),
        ("a b", ["-s", 2], 1, ["-s 2", "highest count is 1"]),
        ("a b\na c", ["-s", 2], 1, ["no pair", "-s and --maxTerms"]),
        ("a b", ["--measure", "ppmi", "--shift", 5], 1, ["--shift 5"]),
        ("a b", ["--shift", 5], 2, ["--measure ppmi"]),
        ("a b", ["--measure", "ppmi", "--shift", 0], 2, ["--shift"]),
        ("a b", ["--measure", "ppmi", "--smoothing", 2], 2, ["--smoothing"]),
        ("a\nb", ["--context", "paragraph", "--inputFormat", "lines"], 2, ["--inputFormat files"]),
        ("a b", ["--window", 0], 2, ["--window"]),
        ("a b", ["-Dneighbor.window=wide"], 2, ["wide"]),
        ("a b", ["--format", "xml"], 2, ["xml", "parquet"]),
    ],
)
def test_refusals(tmp_path, content, options, code, words):
    (tmp_path / "in.txt").write_text(content)
    assert run("cooccur", "-i", tmp_path / "in.txt", "-o", tmp_path / "out", *options).refused(code, *words)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("options", [*(["-a", name] for name in ANALYZER_NAMES), ["--tokenPattern", r"\w+"]])
def test_every_analyzer(cooccur, options):
    assert cooccur(b"tea pot\nfog", *options) == "(pot,tea)\t1\n(tea,pot)\t1\n"
