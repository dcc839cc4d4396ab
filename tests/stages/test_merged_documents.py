"""A document that fills several shards is weighted in batches, and must get the vector that it has in one."""

import pytest

from tests.support.budgets import tiny_budget
from tests.support.running import ok, records, write_corpus


@pytest.mark.parametrize(
    "options", ["-x 100 -nv -seq", "-x 60 -n 2 -lnorm", "-x 100 -wt bm25", "-wt tf -x 60"]
)
def test_its_vector_does_not_depend_on_the_budget(options, tmp_path):
    # One count passes a byte only once the fragments are added up.
    texts = [("long", f"{'tea ' * 10} jam w{number} v{number % 7}") for number in range(30)]
    corpus = write_corpus(tmp_path / "in", [*texts, ("a", "jam v1 pot"), ("z", "jam pot")])
    arguments = ["-i", corpus, "-s", 1, *options.split(), "-o"]
    ok(*arguments, tmp_path / "whole")
    with tiny_budget(fan_in=64):
        ok(*arguments, tmp_path / "fragments")
    whole, fragments = (records(tmp_path / name, "*-vectors/part-*") for name in ("whole", "fragments"))
    assert fragments == whole and len(whole) >= 3
