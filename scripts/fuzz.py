"""Feed damaged files to what reads them, under a cap on memory and time.

    python scripts/fuzz.py --target sequencefile --cases 1000000 --seed 1

sequencefile  reads to valid arrays, or gives one line with the file and an offset; ranges hide no damage
record        a _run.json parses, or gives one line with the file
result        with one file of a stored result damaged, a command that reads it works or gives one line

Each case has its own seed, so `--first N --cases 1` repeats one.
"""

import argparse
import contextlib
import io
import json
import random
import resource
import shutil
import signal
import sys
import tempfile
import traceback
import warnings
from collections import Counter
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import psutil
import pyarrow as pa

from seq2sparse import cli
from seq2sparse.errors import InputError
from seq2sparse.formats.sequencefile.reader import read_header, read_records
from seq2sparse.formats.sequencefile.writer import Layout
from seq2sparse.formats.writables import classes, coding
from seq2sparse.formats.writables.vectors import decode_vectors
from seq2sparse.results.manifest import parse_manifest

DATA = Path(__file__).resolve().parents[1] / "tests" / "data"
RESULTS = sorted(path.parent for path in DATA.glob("stored/*/*/_run.json"))
# Both are on top of what the process already has.
MAX_ADDRESS_SPACE = 1 << 30
MAX_RESIDENT_KIB = 100 << 10
MAX_CPU_SECONDS = 5

AWKWARD = [
    bytes.fromhex(digits)
    for digits in [
        *["00", "01", "7f", "80", "ff", "8f", "87ff", "c080", "eda080"],
        *["00000000", "7fffffff", "80000000", "ffffffff", "fffffff8", "3fffffff", "00ffffff"],
        *["8c7fffffff", "8c3fffffff", "887fffffffffffffff", "88ffffffffffffffff", "ffffffff07", "ffffffffff"],
    ]
]
AWKWARD_JSON = [
    *[None, True, False, 0, -1, 1, 2, 3, 101, 2**31 - 1, 2**63, 10**400, 0.5, 1e-320, 1e308, float("nan")],
    *[
        "",
        "INF",
        "tf",
        "cooccur",
        "transform",
        "english",
        "os:abort",
        "(",
        "a\nb",
        "\ud800",
        "\0",
        "x" * 9999,
    ],
    *[[], [1], [["a"]], ["\ud800"], [""], {}, {"name": "simple"}],
]
COMPRESSIONS = [None] * 6 + [
    classes.Compression(classes.codec_class(name), block)
    for name in classes.CODEC_NAMES
    for block in (False, True)
]
READERS = [
    *["transform --model run -i {}/stored/new.seq -o out -q", "stats -i run"] * 3,
    *[f"export -i run -o out.{kind} -q" for kind in ("npz", "svm", "parquet")],
    "vectordump -i run/tfidf-vectors -d run/dictionary.file-0",
]
# Whether the damaged input was read, as against refused. A fault raises.
Case = Callable[[random.Random], bool]


def sample_values() -> dict[str, list[bytes]]:
    """Sound raw Writables of each class, most of them written by Mahout."""
    samples = {
        classes.VLONG: [bytes.fromhex(digits) for digits in ["05", "8f80", "8780", "880102030405060708"]],
        classes.FLOAT: [bytes.fromhex("3f800000")],
        classes.BOOLEAN: [b"\x00", b"\x01"],
        classes.NULL: [b""],
        # Dense and float32 vectors, which seq2sparse does not write.
        classes.VECTOR: [bytes.fromhex("0902 3f800000 00000000"), bytes.fromhex("0c05 01 03 3f800000 000161")]
        * 40,
    }
    expected = DATA / "expected"
    paths = [
        DATA / "hadoop/bytes-values.seq",
        DATA / "inputs/small.seq",
        expected / "bigrams/dictionary.file-0",
    ]
    paths += [*expected.glob("named-sequential/*/part-*"), *expected.glob("bigrams/[tw]*/**/part-*")]
    for path in sorted(paths):
        with path.open("rb") as stream:
            header = read_header(stream, path.name)
            for records in read_records(stream, path.name, header):
                samples.setdefault(header.value_class, []).extend(records.values.to_pylist())
    return samples


def damage(data: bytes, rng: random.Random) -> bytes:
    for _ in range(rng.choice([1, 1, 1, 2, 5])):
        # Lengths and flags crowd at the front.
        at = rng.randint(0, rng.choice([len(data), len(data), min(len(data), 8)]))
        source = rng.randint(0, len(data))
        patch = rng.choice([rng.choice(AWKWARD), rng.randbytes(1), data[source : source + 30], b""])
        removed = rng.choice([len(patch)] * 5 + [0, rng.randint(1, 40), len(data)])
        data = data[:at] + patch + data[at + removed :]
    return data


def damaged_file(samples: dict[str, list[bytes]], foreign: list[bytes], rng: random.Random) -> bytes:
    """Damage to a file's bytes, to the Writables under its compression, or to the class that it names."""
    target = rng.choice(["foreign", "file", "file", "records", "records", "writable", "writable", "class"])
    if target == "foreign":
        return damage(rng.choice(foreign), rng)
    value_class = rng.choice(sorted(samples))
    named_class = rng.choice(sorted(samples)) if target == "class" else value_class
    layout = Layout(classes.INT, named_class, rng.choice(COMPRESSIONS))
    body = b""
    for _ in range(rng.randint(1, 3)):
        values = rng.choices(samples[value_class], k=rng.choice([1, 2, 5, 5, 5, 80]))
        if target == "writable":
            values.insert(rng.randrange(len(values)), damage(values[0], rng))
        keys = coding.encode_ints(np.arange(len(values)))
        body += b"".join(layout.encode(keys, pa.array(values, pa.binary())))
    if target == "file":
        return damage(layout.header() + body, rng)
    return layout.header() + (damage(body, rng) if target == "records" else body)


def check_decoded(class_name: str, raw: pa.BinaryArray, where: str) -> None:
    if class_name == classes.VECTOR:
        vectors = decode_vectors(raw, where)
        sizes = np.repeat(vectors.sizes, np.diff(vectors.offsets))
        assert ((vectors.indices >= 0) & (vectors.indices < sizes)).all()
        if vectors.names is not None:
            vectors.names.validate(full=True)
        return
    decoded = coding.decode(class_name, raw, where)
    assert len(decoded) == len(raw)
    (coding.to_text(decoded)[0] if decoded.type == pa.binary() else decoded).validate(full=True)


def count_records(data: bytes, bounds: list[int], batch_bytes: int) -> int | None:
    """The number of records, or None if the file is refused as it should be."""
    stream, count = io.BytesIO(data), 0
    try:
        header = read_header(stream, "FILE")
        for start, stop in pairwise(bounds):
            for records in read_records(
                stream, "FILE", header, start=start, stop=stop, batch_bytes=batch_bytes
            ):
                check_decoded(header.key_class, records.keys, f"FILE at byte {records.offset}")
                check_decoded(header.value_class, records.values, f"FILE at byte {records.offset}")
                count += len(records.keys)
    except InputError as error:
        assert str(error).startswith("FILE at byte ") and str(error).isprintable(), repr(error)
        return None
    return count


def peak_resident_kib() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def sequencefile_cases() -> Case:
    samples, foreign = sample_values(), [path.read_bytes() for path in sorted(DATA.glob("hadoop/*.seq"))]

    def case(rng: random.Random) -> bool:
        data = damaged_file(samples, foreign, rng)
        end = max(len(data), 1)
        whole = count_records(data, [0, end], 4 << 20)
        bounds = [0, *sorted(rng.choices(range(end), k=2)), end]
        in_ranges = count_records(data, bounds, rng.choice([200, 5000]))
        assert whole == in_ranges, f"{whole} records when read whole, {in_ranges} in ranges"
        return whole is not None

    return case


def damaged_record(data: bytes, rng: random.Random) -> bytes:
    """Damage to its bytes, or sound JSON with a value missing or out of place."""
    if rng.random() < 0.3:
        return damage(data, rng) if rng.random() < 0.99 else rng.choice([b"[", b'{"a":', b"9"]) * 100_000
    record = json.loads(data)
    groups: list[dict[str, Any]] = [
        record,
        record["options"],
        record["options"]["analyzer"],
        record["counts"],
    ]
    for group in rng.choices(groups, [1, 4, 2, 1], k=rng.choice([1, 1, 2])):
        name = rng.choice(sorted(group))
        group[name] = rng.choice(AWKWARD_JSON)
        if rng.random() < 0.1:
            del group[name]
    return json.dumps(record).encode()


def record_cases() -> Case:
    records = [(folder / "_run.json").read_bytes() for folder in RESULTS]

    def case(rng: random.Random) -> bool:
        try:
            parse_manifest(damaged_record(rng.choice(records), rng), "FILE")
        except InputError as error:
            assert str(error).startswith("FILE ") and str(error).isprintable(), repr(error)
            assert len(str(error)) < 400, repr(error)
            return False
        return True

    return case


def result_cases() -> Case:
    def case(rng: random.Random) -> bool:
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            run = Path(shutil.copytree(rng.choice(RESULTS), "run"))
            file = rng.choice([run / "_run.json", rng.choice(sorted(run.rglob("*-*[0-9]")))])
            file.write_bytes((damaged_record if file.suffix == ".json" else damage)(file.read_bytes(), rng))
            if file.suffix != ".json" and rng.random() < 0.5:
                (run / "_run.json").unlink()  # As Mahout leaves it.
            return succeeds([word.format(DATA) for word in rng.choice(READERS).split()])

    def succeeds(arguments: list[str]) -> bool:
        errors = io.StringIO()
        with contextlib.redirect_stdout(io.TextIOWrapper(io.BytesIO())), contextlib.redirect_stderr(errors):
            code = cli.run(arguments)
        assert errors.getvalue().count("\n") == bool(code) and "out of memory" not in errors.getvalue(), (
            errors.getvalue()
        )
        return code == 0

    return case


TARGETS = {"sequencefile": sequencefile_cases, "record": record_cases, "result": result_cases}


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--target", choices=TARGETS, default="sequencefile")
    parser.add_argument("--cases", type=int, default=100_000)
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()

    warnings.simplefilter("error")
    run_case = TARGETS[options.target]()
    address_space = psutil.Process().memory_info().vms + MAX_ADDRESS_SPACE
    resource.setrlimit(resource.RLIMIT_AS, (address_space, address_space))
    outcomes: Counter[str] = Counter()
    for case in range(options.first, options.first + options.cases):
        rng, peak_before = random.Random(f"{options.seed} {case}"), peak_resident_kib()
        # Left unhandled, the signal ends even a loop inside a C library.
        signal.setitimer(signal.ITIMER_PROF, MAX_CPU_SECONDS)
        try:
            outcomes["read" if run_case(rng) else "refused"] += 1
            assert peak_resident_kib() - peak_before < MAX_RESIDENT_KIB, "too much memory"
        except Exception:
            outcomes["faults"] += 1
            print(f"case {case}:\n{traceback.format_exc()}", file=sys.stderr)
    print(f"{outcomes['read']} read, {outcomes['refused']} refused, {outcomes['faults']} faults")
    return 1 if outcomes["faults"] else 0


if __name__ == "__main__":
    sys.exit(main())
