"""Gram matrices, and the R factor of a well-conditioned one."""

import numpy as np

from ..float_conversion import FloatArray

_MAX_THIN_COLUMN_COUNT = 13
_MIN_THIN_CELL_COUNT = 20_000


def compute_gram_matrix(block: FloatArray) -> FloatArray:
    """Return `block @ block.T`."""
    column_count = len(block)
    if column_count > _MAX_THIN_COLUMN_COUNT or block.size < _MIN_THIN_CELL_COUNT:
        return np.asarray(block @ block.T)
    # For a thin matrix product, BLAS spends most of its time packing the factors. Vector products need no packing.
    gram = np.empty((column_count, column_count))
    for row in range(column_count):
        gram[row, row:] = gram[row:, row] = block[row:] @ block[row]
    return gram


def is_well_conditioned(gram: FloatArray, max_condition: float) -> bool:
    """Whether `gram`, scaled to a unit diagonal, has a condition number below `max_condition`. False if not finite."""
    scale = np.sqrt(gram.diagonal())
    if not all(1e-140 < norm < 1e140 for norm in scale.tolist()):
        return False
    eigenvalues = np.linalg.eigvalsh(gram / scale / scale[:, None])
    return bool(eigenvalues[-1] < max_condition * eigenvalues[0])


def compute_cholesky_factor(gram: FloatArray) -> FloatArray | None:
    """Return the R factor of [Z r] from `gram`. None if Z explains most of r, which would cause cancellation."""
    try:
        r_factor = np.linalg.cholesky(gram, upper=True)
    except np.linalg.LinAlgError:
        return None
    return r_factor if gram[-1, -1] / 4 <= r_factor[-1, -1] ** 2 < np.inf else None
