"""Usage: classifier.py train CLASSIFIER RESULT
       classifier.py predict CLASSIFIER RESULT...

Learns the labels of a result, or prints the key and the class of each row of some later ones.
"""

import csv
import sys

import joblib
from sklearn.svm import LinearSVC

import seq2sparse


def train(file: str, folders: list[str]) -> None:
    loaded = seq2sparse.load(folders)
    joblib.dump(LinearSVC(random_state=0).fit(loaded.matrix, loaded.labels), file)


def predict(file: str, folders: list[str]) -> None:
    classifier, loaded = joblib.load(file), seq2sparse.load(folders)
    # Terms that came after the training have the last columns, and the classifier knows nothing of them.
    classes = classifier.predict(loaded.matrix[:, : classifier.n_features_in_])
    csv.writer(sys.stdout, delimiter="\t", lineterminator="\n").writerows(
        zip(loaded.keys, classes, strict=True)
    )


if __name__ == "__main__":
    {"train": train, "predict": predict}[sys.argv[1]](sys.argv[2], sys.argv[3:])
