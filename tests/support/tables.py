"""A labelled table as people bring it: shuffled, with integer ids and some empty texts."""

import csv
import random
from collections import Counter

import seq2sparse
from tests.support import reference

TOPICS = {"kitchen": "tea jam bread salt", "pitch": "goal ball pass salt", "sky": "star moon orbit pass"}


def labelled_csv(path, count, padding=""):
    """Gives the rows, as (id, label, text)."""
    rng = random.Random(count)
    labels = [label for label in TOPICS for _ in range(count // len(TOPICS))]
    texts = [" ".join(rng.choices(TOPICS[label].split(), k=rng.choice([0, 3, 9, 9]))) for label in labels]
    rows = rng.sample(list(zip(range(1, count + 1), labels, texts, strict=True)), count)
    with open(path, "w", newline="") as file:
        csv.writer(file).writerows([("id", "label", "text"), *((*row[:2], row[2] + padding) for row in rows)])
    return rows


def check_rows_and_labels(folder, rows):
    loaded = seq2sparse.load(folder)
    assert list(loaded.keys) == [str(key) for key, _, _ in rows]
    expected = reference.tfidf({key: Counter(text.split()) for key, _, text in rows if text})
    found = [{loaded.terms[n]: x for n, x in enumerate(row) if x} for row in loaded.matrix.toarray()]
    assert found == [expected.get(key, {}) for key, _, _ in rows]
