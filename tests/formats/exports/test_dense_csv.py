import numpy as np
import pyarrow as pa
import pytest

from seq2sparse.formats.exports.dense_csv import SparseCells, dense_lines


@pytest.mark.parametrize("window", [1, 2, 3, 7, 100])
def test_rows_cross_any_window(window):
    offsets, columns, widths = np.array([0, 2, 2, 2, 3]), np.array([0, 3, 0]), np.array([4, 2, 0, 1])
    cells = SparseCells(offsets, columns, pa.array(["a", "b", "c"]), widths)
    lines = dense_lines(pa.array(["", "#", "", ""]), cells, "0", window)
    assert b"".join(lines) == b"a,0,0,b\n#0,0\n\nc\n"
