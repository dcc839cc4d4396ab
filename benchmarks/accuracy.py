"""Usage: accuracy.py 20news.seq

Fits on the training posts of 20 Newsgroups and transforms the test posts, with seq2sparse and with
scikit-learn's TfidfVectorizer, and prints one linear classifier's accuracy on each.
A key is /GROUP/train-NUMBER or /GROUP/test-NUMBER.
"""

import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.svm import LinearSVC

import seq2sparse

Posts = dict[str, str]
# A matrix, and the key of each row.
Features = tuple[Any, Iterable[str]]


def with_seq2sparse(train: Posts, test: Posts) -> tuple[Features, Features]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        seq2sparse.write_sequencefile(folder / "train.seq", train.items())
        seq2sparse.write_sequencefile(folder / "test.seq", test.items())
        # TfidfVectorizer also divides by the 2-norm. All else is left at its default on both sides.
        seq2sparse.vectorize(folder / "train.seq", folder / "train", norm=2)
        seq2sparse.transform(folder / "train", folder / "test.seq", folder / "test")
        return seq2sparse.load(folder / "train")[:2], seq2sparse.load(folder / "test")[:2]


def with_scikit_learn(train: Posts, test: Posts) -> tuple[Features, Features]:
    vectorizer = TfidfVectorizer()
    return (vectorizer.fit_transform(train.values()), train), (vectorizer.transform(test.values()), test)


def accuracy(train: Features, test: Features) -> float:
    def groups(keys: Iterable[str]) -> list[str]:
        return [key.split("/")[1] for key in keys]

    classifier = LinearSVC(random_state=0).fit(train[0], groups(train[1]))
    return float(classifier.score(test[0], groups(test[1])))


def main(corpus: str) -> None:
    posts = dict(seq2sparse.read_sequencefile(corpus))
    train, test = (
        {key: text for key, text in posts.items() if f"/{side}-" in key} for side in ("train", "test")
    )
    print(f"{len(train):,} training posts, {len(test):,} test posts")
    for name, features in ("seq2sparse", with_seq2sparse), ("TfidfVectorizer", with_scikit_learn):
        print(f"{name:<16} {accuracy(*features(train, test)):.2%}")


if __name__ == "__main__":
    main(*sys.argv[1:])
