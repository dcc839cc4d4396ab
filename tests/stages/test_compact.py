"""`--compact` takes the pruned terms out of the dictionary, and changes no weight."""

import random
from collections import Counter

import pytest

from tests.support.budgets import tiny_budget
from tests.support.running import counts, dictionary, ok, records, vectors, write_corpus


@pytest.fixture
def source(tmp_path):
    rng, words = random.Random(1), [f"w{n}" for n in range(40)]
    texts = [" ".join(rng.choices(words, [1 / n for n in range(1, 41)], k=8)) for _ in range(40)]
    return write_corpus(tmp_path / "in", [*texts, "w0", "rare rare"])


@pytest.mark.parametrize(
    "limits", [["-md", 3, "-x", 40], ["-xs", 1.5], ["-md", 2, "-ng", 2, "-n", 2], ["-x", 100]]
)
def test_no_column_is_empty_and_no_weight_changes(limits, source, tmp_path):
    ok("-i", source, "-o", tmp_path / "plain", *limits)
    with tiny_budget(2000):
        ok("-i", source, "-o", tmp_path / "out", *limits, "--compact")
    plain = vectors(tmp_path / "plain")
    used = {term for vector in plain.values() for term in vector}
    assert vectors(tmp_path / "out") == plain
    assert vectors(tmp_path / "out", "tf") == vectors(tmp_path / "plain", "tf")
    assert list(dictionary(tmp_path / "out")) == [
        term for term in dictionary(tmp_path / "plain") if term in used
    ]
    assert counts(tmp_path / "out") == counts(tmp_path / "plain") | {
        "columns": len(used),
        "dictionary_terms": len(used),
        "unknown_tokens": counts(tmp_path / "out")["unknown_tokens"],
    }
    ok("transform", "--model", tmp_path / "out", "-i", source, "-o", tmp_path / "again")
    assert {key: vector for key, vector in vectors(tmp_path / "again").items() if vector} == plain


@pytest.mark.parametrize("columns", [1, 7])
def test_max_terms_takes_the_most_frequent_of_the_terms_that_stay(columns, source, tmp_path):
    ok("-i", source, "-o", tmp_path / "plain", "-md", 3, "-x", 40)
    with tiny_budget(2000):
        ok("-i", source, "-o", tmp_path / "out", "-md", 3, "-x", 40, "--compact", "--maxTerms", columns)
    plain, totals = vectors(tmp_path / "plain"), dict(records(tmp_path / "plain", "wordcount/part-*"))
    used = Counter(
        {term: totals[term] for term in sorted({term for each in plain.values() for term in each})}
    )
    best = sorted(term for term, _ in used.most_common(columns))
    assert list(dictionary(tmp_path / "out")) == best
    narrowed = {key: {term: x for term, x in vector.items() if term in best} for key, vector in plain.items()}
    assert vectors(tmp_path / "out") == {key: vector for key, vector in narrowed.items() if vector}
