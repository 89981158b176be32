"""Inverses of many small positive definite matrices, which are most of EM's work."""

import numpy as np

from gpuboruta.table import Array, array_module

_LARGEST_WHOLE = 20
_BLOCKS_PER_SIDE = 24  # with this many blocks for each of a block's rows, steps over all of them beat LAPACK


def inverses_of(blocks: Array) -> Array:
    """Of [blocks][k][k]. Large ones go by halves, since products outrun LAPACK."""
    xp, (count, size, _) = array_module(blocks), blocks.shape
    if _are_many(blocks):
        roots, cells = _roots_side_by_side(blocks), np.empty((size, size, count))
        for j in range(size):
            cells[j, : j + 1] = cells[: j + 1, j] = np.einsum("ib,ijb->jb", roots[j:, j], roots[j:, : j + 1])
        return np.ascontiguousarray(cells.transpose(2, 0, 1))
    if size <= _LARGEST_WHOLE:
        return xp.linalg.inv(blocks)
    half = size // 2
    first, inverses = inverses_of(blocks[:, :half, :half]), xp.empty(blocks.shape)
    slopes = first @ blocks[:, :half, half:]
    inverses[:, half:, half:] = inverses_of(blocks[:, half:, half:] - blocks[:, half:, :half] @ slopes)
    inverses[:, :half, half:] = corner = -slopes @ inverses[:, half:, half:]
    inverses[:, half:, :half] = corner.transpose(0, 2, 1)
    inverses[:, :half, :half] = first - corner @ slopes.transpose(0, 2, 1)
    return inverses


def inverse_roots_of(blocks: Array) -> Array:
    """For each block, the inverse W of its lower Cholesky factor. W'W is the block's inverse."""
    if _are_many(blocks):
        return _roots_side_by_side(blocks).transpose(2, 0, 1)
    linalg = array_module(blocks).linalg
    return linalg.inv(linalg.cholesky(blocks))


def _are_many(blocks: Array) -> bool:
    count, size, _ = blocks.shape
    return array_module(blocks) is np and size <= _LARGEST_WHOLE and count >= _BLOCKS_PER_SIDE * size


def _roots_side_by_side(blocks: np.ndarray) -> np.ndarray:
    """[k][k][blocks], a row at a time, along with the upper Cholesky factors."""
    upper = blocks.transpose(1, 2, 0).copy()
    roots = np.zeros(upper.shape)
    for j in range(len(upper)):
        upper[j, j:] -= np.einsum("ib,ijb->jb", upper[:j, j], upper[:j, j:])
        roots[j, j] = scale = 1 / np.sqrt(upper[j, j])
        upper[j, j:] *= scale
        roots[j, :j] = np.einsum("ib,ijb->jb", upper[:j, j], roots[:j, :j]) * -scale
    return roots
