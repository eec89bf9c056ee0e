"""The structure of a product of many factors."""

from collections.abc import Callable, Sequence

from .expression import Expr, Size

_MAX_ORDERED_CHAIN_LENGTH = 8  # A longer chain is halved, to keep its tree shallow.


def partition_factors(factors: Sequence[Expr]) -> tuple[list[list[int]], list[int]]:
    """Partition the indices of `factors` into runs with a 1×1 product and the matrix chain that those scale."""
    scalar_runs: list[list[int]] = []
    chain: list[int] = []
    for position, factor in enumerate(factors):
        if factor.is_scalar:
            scalar_runs.append([position])
            continue
        chain.append(position)
        if factors[chain[0]].shape[0] == 1 and factor.shape[1] == 1:
            scalar_runs.append(chain)
            chain = []
    return scalar_runs, chain


def parenthesize_product(factors: Sequence[Expr], multiply: Callable[[Expr, Expr], Expr]) -> Expr:
    """Build the product of `factors` from binary products in a low-cost order: Xᵀ(Xθ) rather than (XᵀX)θ."""

    def multiply_chain(chain: Sequence[Expr]) -> Expr:
        if len(chain) == 1:
            return chain[0]
        split_index = len(chain) // 2
        if len(chain) <= _MAX_ORDERED_CHAIN_LENGTH:
            # Associate outwards from the smallest dimension.
            sizes = [_estimate_size(chain[0].shape[0])] + [_estimate_size(factor.shape[1]) for factor in chain]
            min_index = sizes.index(min(sizes))
            split_index = len(chain) - 1 if min_index == 0 else 1 if min_index == len(chain) else min_index
        return multiply(multiply_chain(chain[:split_index]), multiply_chain(chain[split_index:]))

    scalar_runs, chain = partition_factors(factors)
    scales = [multiply_chain([factors[position] for position in run]) for run in scalar_runs]
    matrices = [factors[position] for position in chain]
    if not scales or not matrices:
        return multiply_chain(scales or matrices)
    smallest_index = min(
        range(len(matrices)),
        key=lambda index: _estimate_size(matrices[index].shape[0]) * _estimate_size(matrices[index].shape[1]),
    )
    if 1 not in matrices[smallest_index].shape or 1 in (matrices[0].shape[0], matrices[-1].shape[1]):
        return multiply(multiply_chain(scales), multiply_chain(matrices))
    matrices[smallest_index] = multiply(multiply_chain(scales), matrices[smallest_index])
    return multiply_chain(matrices)


def _estimate_size(size: Size) -> int:
    return size if isinstance(size, int) else 100
