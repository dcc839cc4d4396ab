"""Usage: classify.py TRAIN.npz NEW.npz

Learns each key's first folder from one export, and prints the key and the class of each row of another.
"""

import csv
import json
import sys

from scipy.sparse import load_npz
from sklearn.svm import LinearSVC


def read_keys(export: str) -> list[str]:
    with open(f"{export}.keys.jsonl", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def main(train: str, new: str) -> None:
    classes = [key.split("/")[1] for key in read_keys(train)]
    classifier = LinearSVC(random_state=0).fit(load_npz(train), classes)
    table = csv.writer(sys.stdout, delimiter="\t", lineterminator="\n")
    table.writerows(zip(read_keys(new), classifier.predict(load_npz(new)), strict=True))


if __name__ == "__main__":
    main(*sys.argv[1:])
