import csv
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from seq2sparse.errors import InputError
from seq2sparse.formats.tables.delimited import read_delimited
from seq2sparse.formats.tables.rows import Fields
from tests.inputs.reading import read, refusal, row_key, write

CLEAN = 'id,text\n007,"café, ""noir"""\n1.50,"two\nlines"\nNA,\n'
DOCUMENTS = [("007", 'café, "noir"'), ("1.50", "two\nlines"), ("NA", "")]
SAVED_AS = {
    "clean": CLEAN,
    "no last line end": CLEAN.rstrip(),
    "Windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old Mac": CLEAN.replace("\n", "\r"),
    "UTF-16": CLEAN.encode("utf-16"),
    "blank rows": '\n,\nid,text\n\n007,"café, ""noir"""\n,\n"",""\n  \n1.50,"two\nlines"\nNA,\n,,,\n',
    "semicolons": 'id;text\n007;"café, ""noir"""\n1.50;"two\nlines"\nNA;\n',
    "separator line": 'sep=;\nid;text\n007;café, "noir"\n1.50;"two\nlines"\nNA;\n',
    "title": "Export of 3 May,\n\n" + CLEAN,
    "header in capitals": CLEAN.replace("id,text", '"ID", Text '),
    "trailing commas": 'id,text\n007,"café, ""noir""",\n1.50,"two\nlines",,\nNA,,\n',
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_each_way_to_save_a_table_gives_the_same_documents(tmp_path, form):
    assert read(write(tmp_path / "f.csv", SAVED_AS[form])) == DOCUMENTS


def test_fields_are_chosen_by_name(tmp_path):
    path = write(tmp_path / "f.csv", "url,Title,body\nu,t,b\n")
    assert read(path, text_fields=("title", "body"), key_field="URL") == [("u", "t\nb")]
    assert read(path, text_fields=("url",), key_field="url") == [("u", "u")]
    assert read(path, text_fields=("body",)) == [(row_key("f.csv", 1), "b")]


@pytest.mark.parametrize("content", ["url,body\nu,b", "url;body\nu;b, c", "Title\nurl,body\nu,b"])
def test_a_missing_field_lists_those_that_exist(tmp_path, content):
    assert "no field 'text'; it has 'url', 'body': choose with --textField" in refusal(
        write(tmp_path / "f.csv", content)
    )


def test_a_repeated_column_name_is_ambiguous(tmp_path):
    assert "several fields named 'text'" in refusal(write(tmp_path / "f.csv", "text,text\na,b"))


def test_in_one_column_quotes_tell_an_empty_text_from_a_blank_row(tmp_path):
    assert [text for _, text in read(write(tmp_path / "f.csv", 'text\na; b\n\n""\nc'))] == ["a; b", "", "c"]


@pytest.mark.parametrize("content", ["", "\n\n", "id,text"])
def test_a_table_may_have_no_rows(tmp_path, content):
    assert read(write(tmp_path / "f.csv", content)) == []


@pytest.mark.parametrize(
    ("row", "cause"),
    [("3,a,b", "this row 3"), ("3", "this row 1"), ('3,"open', "not closed"), ('3,"a" b', "text follows")],
)
def test_a_malformed_row_is_named_by_its_line(tmp_path, row, cause):
    path = write(tmp_path / "f.csv", "id,text\n" + '1,"a\nb"\n\n' * 40_000 + row + "\n4,c\n")
    message = refusal(path, batch_bytes=1)
    assert "f.csv, line 120002: " in message
    assert cause in message


def test_tsv_is_read_with_or_without_quoting(tmp_path):
    path = write(
        tmp_path / "f.tsv", 'id\ttext\n1\t"a\tb\nc"\n2\t"Hi," she said\n3\t5" disk\n4\t"open\n5\tend'
    )
    assert [text for _, text in read(path)] == ["a\tb\nc", '"Hi," she said', '5" disk', '"open', "end"]


def test_tsv_rows_that_stray_quotes_would_join_are_refused(tmp_path):
    path = write(tmp_path / "f.tsv", 'id\ttext\n1\t"open\n2\tmiddle\n3\tclose"\n')
    assert "line 2: this may be one quoted text or 3 rows" in refusal(path)


def read_by_line(text):
    blocks = map(bytearray, text.encode().splitlines(keepends=True))
    batches = read_delimited(blocks, "csv", Fields(("text",), "id", key_required=False), "f")
    return [[k.as_py(), t.as_py()] for rows in batches for k, t in zip(rows.keys, rows.texts, strict=True)]


CELLS = st.text('a,;\t" \n\ufeff\0', max_size=6)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.lists(CELLS, min_size=2, max_size=2)), st.sampled_from(",;"), st.booleans())
def test_what_python_writes_reads_back(rows, delimiter, quote_all):
    table = io.StringIO()
    quoting = csv.QUOTE_ALL if quote_all else csv.QUOTE_MINIMAL
    csv.writer(table, delimiter=delimiter, quoting=quoting, lineterminator="\n").writerows(
        [["id", "text"], *rows]
    )
    assert read_by_line(table.getvalue()) == [row for row in rows if "".join(row).strip()]


@settings(derandomize=True, max_examples=400, deadline=None)
@given(st.text('aa,,"" \n', max_size=14))
def test_any_text_is_refused_or_read_as_pythons_strict_parser_does(body):
    try:
        found = read_by_line(f"id,text\n{body}\n")
    except InputError as error:
        assert str(error).startswith("f, line ")
        return
    rows = csv.reader(io.StringIO(body + "\n"), strict=True)
    assert found == [row[:2] for row in rows if "".join(row).strip()]
