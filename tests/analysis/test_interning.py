import numpy as np
import pyarrow as pa
from hypothesis import given, settings
from hypothesis import strategies as st

from seq2sparse.analysis.tokenizers.interning import Interner


@settings(derandomize=True, deadline=None)
@given(st.lists(st.lists(st.text("a\0\né𐐨", max_size=10))))
def test_ids_lead_back_to_the_strings(batches):
    interner = Interner(text_bytes=0, window_bytes=1000)
    for batch in batches:
        interner.add_strings(pa.array(batch, pa.string()))
    strings = [string for batch in batches for string in batch]
    tokens = interner.finish(np.array([0, len(strings)]))
    assert tokens.vocabulary.take(tokens.places[tokens.ids]).to_pylist() == strings
    assert sorted(tokens.vocabulary.to_pylist()) == sorted(set(strings))


def test_short_tokens_that_find_no_slot_are_still_numbered():
    rng, interner = np.random.default_rng(1), Interner(text_bytes=1000, window_bytes=1 << 16)
    batches = [
        pa.array(rng.integers(0, 50_000, size)).cast(pa.string()) for size in (0, 1, 3000, 40_000, 40_000)
    ]
    for batch in batches:
        interner.add_strings(batch)
    tokens = interner.finish(np.array([0, len(interner)]))
    terms = tokens.as_terms(tokens.vocabulary)
    assert terms.vocabulary.take(terms.ids) == pa.concat_arrays(batches)
    assert terms.vocabulary.to_pylist() == sorted(set(pa.concat_arrays(batches).to_pylist()))
