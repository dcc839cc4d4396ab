import numpy as np
import pyarrow as pa
from hypothesis import given, settings
from hypothesis import strategies as st

from seq2sparse.analysis.tokenizers.interning import Interner, KeyTable


@settings(derandomize=True, deadline=None)
@given(st.lists(st.lists(st.text("a\0\né𐐨", max_size=10))))
def test_ids_lead_back_to_the_strings(batches):
    interner = Interner(window_bytes=1000)
    for batch in batches:
        interner.add_strings(pa.array(batch, pa.string()))
    vocabulary, ids = interner.finish()
    strings = [string for batch in batches for string in batch]
    assert vocabulary.take(ids).to_pylist() == strings
    assert sorted(vocabulary.to_pylist()) == sorted(set(strings))


def test_keys_keep_their_ids_while_the_table_grows():
    rng, table = np.random.default_rng(1), KeyTable()
    batches = [rng.integers(0, 200_000, size, np.uint64) << 20 for size in (0, 1, 10, 3000, *[20_000] * 12)]
    ids = np.concatenate([table.ids(batch) for batch in batches])
    keys = np.concatenate(batches)
    assert np.array_equal(table.keys()[ids], keys)
    assert np.array_equal(np.sort(table.keys()), np.unique(keys))
