"""Renews the files that follow from the declared options. A test keeps them current."""

from pathlib import Path

from seq2sparse import cli
from seq2sparse.options.by_job import JOBS, job_options
from seq2sparse.options.declaration import options_of
from seq2sparse.options.groups import VectorOptions
from seq2sparse.options.tokens import AnalyzerSpec

ROOT = Path(__file__).resolve().parents[1]
INTRODUCTION = """\
# Options

Each command's `--help`, and the [API's keywords](#keywords). `python scripts/generate.py` renews this page.

A flag is a whole word, and `--flag=value` also works. An option given twice takes its last value, unless its
help says that it may be repeated. `-Dname=value` may stand anywhere. Exit code 0 means a complete result, 1 a
failed run, 2 a bad command line, and 128 + n the signal n.
"""
KEYWORDS_HEAD = '''\
"""The API's keywords, for type checkers. `python scripts/generate.py` writes this file from `options`."""

import os
from collections.abc import Collection, Mapping, Sequence
from typing import TypeAlias, TypedDict

AnyPath: TypeAlias = str | os.PathLike[str]
'''
FUNCTIONS = {job: "vectorize" if job == "seq2sparse" else job for job in JOBS}


def annotations(job: str) -> dict[str, str]:
    return {
        keyword: option.kind.annotation + (" | None" if option.default is None else "")
        for keyword, option in job_options(job).items()
    }


def reference() -> str:
    sections = [INTRODUCTION]
    for word in cli.COMMANDS:
        command = cli.load_command(word)
        name = word if word == "seq2sparse" else f"seq2sparse {word}"
        text = command.get_help(command.make_context(name, [], resilient_parsing=True))
        sections.append(f"## {word}\n\n```text\n{text}\n```\n")
    rows: dict[str, list[str]] = {}
    for job, function in FUNCTIONS.items():
        for keyword, option in job_options(job).items():
            kind = option.kind.annotation.replace(" | ", " or ").replace("AnyPath", "path")
            rows.setdefault(f"| `{keyword}` | `{option.flags.split()[0]}` | `{kind}` |", []).append(function)
    table = [f"{row} {'all' if len(jobs) == len(JOBS) else ', '.join(jobs)} |" for row, jobs in rows.items()]
    head = ["## Keywords", "", "| Keyword | Flag | Type | Jobs |", "|---|---|---|---|"]
    return "\n".join([*sections, *head, *table, ""])


def typed_keywords() -> str:
    """Each class inherits what it shares with an earlier one."""
    main, transform, cooccur = map(annotations, JOBS)
    storage = {keyword: main[keyword] for keyword in ("fs", "properties")}
    of_vectors = {keyword: kind for keyword, kind in main.items() if transform.get(keyword) == kind}
    of_all = {keyword: kind for keyword, kind in of_vectors.items() if cooccur.get(keyword) == kind}
    # A model takes what decides its numbers, and what bounds the work of making it.
    deciding = {o.keyword for group in (AnalyzerSpec, VectorOptions) for o in options_of(group).values()}
    of_models = {
        key: kind for key, kind in main.items() if key in {*deciding, "workers", "memory", "temp_dir"}
    }
    of_loading = {keyword: kind for keyword, kind in of_models.items() if keyword in transform}
    classes = [KEYWORDS_HEAD]
    for name, own, parent, inherited in [
        ("StorageKeywords", storage, "TypedDict", {}),
        ("JobKeywords", of_all, "StorageKeywords", storage),
        ("VectorKeywords", of_vectors, "JobKeywords", of_all),
        ("VectorizeKeywords", main, "VectorKeywords", of_vectors),
        ("TransformKeywords", transform, "VectorKeywords", of_vectors),
        ("CooccurKeywords", cooccur, "JobKeywords", of_all),
        ("LoadKeywords", of_loading, "StorageKeywords", storage),
        ("ModelKeywords", of_models, "LoadKeywords", of_loading),
    ]:
        lines = [f"    {keyword}: {kind}\n" for keyword, kind in own.items() if keyword not in inherited]
        classes.append(f"class {name}({parent}, total=False):\n" + ("".join(lines) or "    pass\n"))
    return "\n\n".join(classes)


FILES = {"docs/options.md": reference, "seq2sparse/api/keywords.py": typed_keywords}

if __name__ == "__main__":
    for path, content in FILES.items():
        (ROOT / path).write_text(content())
