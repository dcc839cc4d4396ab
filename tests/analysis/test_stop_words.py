import pytest

from seq2sparse.analysis.stop_words import parse_stop_words
from seq2sparse.errors import OptionError
from tests.analysis.plain import analyzed, spec_of
from tests.support.running import ok


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_files_as_people_save_them(encoding, newline):
    text = newline.join(["The", "# a comment", "", "  ÜBER\t# and one more", "c#"])
    assert parse_stop_words(text.encode(encoding), "stop.txt") == (["The", "ÜBER", "c#"], [])


@pytest.mark.parametrize(
    "text",
    [
        "apple,banana",
        "apple, banana,\n",
        "apple;banana",
        '"apple"\n"banana"',
        '["apple", "banana"]',
        "['apple', 'banana']",
        " | my list\napple     | a fruit\nbanana    | another, longer one\n",
    ],
)
def test_other_ways_to_list_words(text):
    assert parse_stop_words(text.encode(), "stop.txt") == (["apple", "banana"], [])


def test_commas_and_quotes_that_are_part_of_a_word():
    assert parse_stop_words(b"1,000\n,\n'tis", "stop.txt") == (["1,000", ",", "'tis"], [])


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("für".encode("latin-1"), "offset 1"),
        ("the".encode("utf-16-le"), "NUL"),
        (b"a the of", "one word a line"),
    ],
)
def test_a_file_that_would_be_misread_is_refused(data, message):
    with pytest.raises(OptionError, match=f"stop.txt.*{message}"):
        parse_stop_words(data, "stop.txt")


def test_a_phrase_is_skipped_with_a_note(tmp_path):
    (tmp_path / "stop.txt").write_text("el\npor qué\n")
    (tmp_path / "in.txt").write_text("el por qué")
    done = ok(
        "cooccur", "-i", tmp_path / "in.txt", "-o", tmp_path / "out", "--stopWords", tmp_path / "stop.txt"
    )
    assert "'por qué'" in done.err
    assert (tmp_path / "out/part-r-00000").read_text() == "(por,qué)\t1\n(qué,por)\t1\n"


def test_a_language_names_its_list_alone():
    assert analyzed(spec_of(stop_words="french"), ["Les chats et the"]) == [["chats", "the"]]
    assert analyzed(spec_of(stop_words="English"), ["I'm sure we won, don't you?"]) == [["sure", "won"]]


def test_a_file_named_after_a_language_is_read_but_not_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "french").write_text("chat")
    (tmp_path / "german").mkdir()
    assert spec_of(stop_words="french").stop_words == ("chat",)
    assert "und" in spec_of(stop_words="german").stop_words


def test_a_foreign_stemmer_drops_the_english_list():
    assert analyzed(spec_of(stem="german"), ["Was will die Not"]) == [["was", "will", "die", "not"]]
    assert analyzed(spec_of(stem="english"), ["was running"]) == [["run"]]
