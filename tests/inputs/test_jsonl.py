import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from seq2sparse.formats.tables.jsonl import parse_each, parse_uniform
from seq2sparse.formats.tables.rows import Fields
from tests.inputs.reading import read, refusal, row_key, write
from tests.support.paths import DATA


@pytest.fixture
def jsonl(tmp_path):
    return lambda *lines: write(tmp_path / "f.jsonl", "\n".join(lines))


def test_the_sample_equals_its_sequencefile():
    assert read(DATA / "inputs/small.jsonl", split_bytes=5000) == read(DATA / "inputs/small.seq")


@pytest.mark.parametrize("split_bytes", [1, 1000])
def test_keys_stay_as_typed_whatever_the_other_fields_hold(jsonl, split_bytes):
    keys = ["7", '"007"', "1.50", "123456789012345678901234567890", "1e3", "-0", '"2024-01-02"', "true"]
    others = ["1", '"x"', "[1]", '{"a": 1}', "null", "NaN", "2.5", "false"]
    path = jsonl(*(f'{{"id": {key}, "text": "t", "n": {n}}}' for key, n in zip(keys, others, strict=True)))
    assert [key for key, _ in read(path, split_bytes=split_bytes)] == [key.strip('"') for key in keys]


@pytest.mark.parametrize("split_bytes", [1, 30, 1000])
def test_rows_without_keys_are_numbered_and_blank_lines_are_not_rows(jsonl, split_bytes):
    path = jsonl(
        '\ufeff{"text": "a"}\r', "", " ", '{"ID": "k", "Text": null}', '{"id": null, "text": NaN}', ""
    )
    assert read(path, split_bytes=split_bytes) == [
        (row_key("f.jsonl", 1), "a"),
        ("k", ""),
        (row_key("f.jsonl", 3), ""),
    ]


def test_text_fields_join_and_a_row_may_lack_some(jsonl):
    path = jsonl('{"url": "u", "body": "b"}', '{"url": "v", "Title": "t", "body": "c"}')
    assert read(path, text_fields=("title", "body"), key_field="URL") == [("u", "\nb"), ("v", "t\nc")]
    assert "no field 'titel'; it has 'url', 'body', 'Title'" in refusal(path, text_fields=("titel", "body"))
    assert "no field 'key'" in refusal(path, text_fields=("body",), key_field="key")


@pytest.mark.parametrize("split_bytes", [1, 1000])
@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ('{"id": 3, "text": "cut', "not JSON"),
        ('{"id": 3, "text": "a"} {"id": 4, "text": "b"}', "not JSON"),
        ("null", "one JSON object"),
        ('[{"text": "a"}]', "one JSON object"),
        ('{"id": 3, "body": "a"}', "no field 'text'; it has 'id', 'body'"),
        ('{"id": 3, "text": ["a"]}', "holds a list"),
        ('{"id": 3, "text": "\\ud83d"}', "--decodeErrors replace"),
        ('{"id": 3, "text": "\\ude00"}', "--decodeErrors replace"),
        ('{"id": 3, "TEXT": "a", "Text": "b"}', "several fields"),
        pytest.param('{"text": ' + "[" * 3000, "line 3", id="deep"),
    ],
)
def test_a_malformed_row_is_named_by_its_line(jsonl, row, cause, split_bytes):
    path = jsonl('{"id": 1, "text": "a"}', '{"id": 2, "text": "b"}', row, '{"id": 5, "text": "c"}')
    message = refusal(path, split_bytes=split_bytes)
    assert "f.jsonl, line 3: " in message
    assert cause in message


def test_half_a_character_can_be_replaced(jsonl):
    assert read(jsonl('{"id": 1, "text": "a\\ud83d"}'), decode_errors="replace") == [("1", "a\ufffd")]


TEXTS = st.text('a"\\\n😀\0', max_size=4)
ROWS = st.fixed_dictionaries(
    {"text": TEXTS},
    optional={
        "id": st.one_of(TEXTS, st.integers(), st.just("07"), st.floats()),
        "n": st.one_of(TEXTS, st.floats()),
    },
)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(ROWS, min_size=1, max_size=3), st.booleans())
def test_arrow_agrees_with_the_plain_parser_or_declines(rows, escaped):
    block = bytearray("".join(json.dumps(row, ensure_ascii=escaped) + "\n" for row in rows).encode())
    fields = Fields(("text",), "id", key_required=False)
    fast, plain = parse_uniform(block, len(rows), fields), parse_each(block, 0, fields, "strict", str)
    assert fast or not all(isinstance(row.get("id"), str) for row in rows)
    if fast:
        assert fast.texts == plain.texts
        assert (fast.keys.to_pylist() if fast.keys else [""] * len(rows)) == plain.keys.to_pylist()
