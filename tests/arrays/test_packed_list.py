import pickle
import random

import pytest

from seq2sparse.arrays.packed_list import PackedList, sorted_packed


def test_it_is_indexed_and_sliced_as_a_list_is():
    plain, chance = list(range(2000)), random.Random(0)
    packed = PackedList.of(plain)
    for _ in range(100):
        outer, inner = (slice(chance.randint(-2100, 2100), chance.randint(-2100, 2100)) for _ in range(2))
        assert list(packed[outer][inner]) == plain[outer][inner]
    assert (packed[0], packed[512], packed[-1], packed[700:][3]) == (0, 512, 1999, 703)
    assert list(packed[100::700]) == plain[100::700]
    with pytest.raises(IndexError):
        packed[2000]


def test_a_slice_pickles_only_its_own_blocks():
    packed = PackedList.of(range(100_000))
    assert len(pickle.dumps(packed[5000:5010])) < len(pickle.dumps(packed)) / 50


def test_sorting_merges_several_segments():
    chance = random.Random(0)
    rows = [(chance.random(),) for _ in range(70_000)]
    assert list(sorted_packed(rows)) == sorted(rows)
