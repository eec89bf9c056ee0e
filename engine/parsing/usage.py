"""How a chain of formulas uses its names. This decides what an undeclared name is."""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise

from ..algebra.names import get_default_kind, join_subscript, split_label
from .syntax import SyntaxNode, walk_syntax

SAMPLE_NAME = re.compile(r"([xy])\^\{\(([ijk])\)\}")

_VECTOR_OPERATIONS = ("transpose", "norm", "vector_norm", "inner_product", "diag")
_ENTRYWISE_OPERATIONS = {"add", "neg", "mul", "divide", "power", "python_power", "after_slash", "after_dot", "bars"}
_ENTRYWISE_OPERATIONS |= {"exp", "log", "sqrt", "root", "abs", "sin", "cos", "tanh", "sigmoid", "entry_power"}
_REDUCTIONS = (
    "entry",
    "subscript",
    "transpose",
    "trace",
    "det",
    "logdet",
    "norm",
    "total",
    "summation",
    "index_sum",
    "inner_product",
)
_COEFFICIENT_LETTERS = ("a", "b", "c", "k")
_SIZE_ARGUMENTS = {"eye": 0, "ones": 0, "zeros": 0, "unit": 1, "upper_limit": 1, "membership": 1}  # First positions.
_OPERAND_COUNTS = _SIZE_ARGUMENTS | {"subscript": 1, "entry": 1, "index_sum": 1, "unit": 0}  # Indices and sizes follow.


class NameUsage:
    def __init__(self, roots: Iterable[SyntaxNode]) -> None:
        self.bare_names: set[str] = set()  # They occur without a subscript.
        self.vector_names: set[str] = set()  # Bold, transposed or in a norm.
        self.vector_family_names: set[str] = set()  # The x of an x_i that is bold, transposed or in a norm.
        self.indexed_names: set[str] = set()
        self.matrix_entry_names: set[str] = set()
        self.scalar_names: set[str] = set()  # They occur where only a scalar can.
        self.scaled_names: dict[str, set[str]] = {}  # For the c of `cA`, the names that directly follow it.
        self.uses_euler_number = False
        self._multiplied_names: set[str] = set()  # They directly follow a matrix in a product.
        for root in roots:
            self._visit(root, is_in_matrix=False)
        non_scalar_names = self.vector_names | self.indexed_names
        self.matrix_entry_names -= self.vector_names
        self.scalar_names -= non_scalar_names | self._multiplied_names
        for name in non_scalar_names | self._multiplied_names:
            self.scaled_names.pop(name, None)
        has_matrix_algebra = bool(self.vector_names) or any(
            get_default_kind(name) == "matrix" or SAMPLE_NAME.fullmatch(name) for name in self.bare_names
        )
        self.has_arrays = has_matrix_algebra or bool(self.indexed_names)
        if self.scalar_names and not has_matrix_algebra:  # In a formula of scalars, the other letters are scalars too.
            self.scalar_names |= self.bare_names - non_scalar_names

    def get_kind(self, name: str) -> str:
        """Return matrix, column or scalar."""
        kind = get_default_kind(name)
        if kind == "matrix":
            return kind
        if name in self.vector_names or name in self.indexed_names:
            return "column"
        return "scalar" if name in self.matrix_entry_names or name in self.scalar_names else kind

    def _visit(self, node: SyntaxNode, *, is_in_matrix: bool) -> None:
        kind, args = node.kind, node.args
        if kind == "name":
            self.bare_names.add(node.text)
            if is_in_matrix:
                self.matrix_entry_names.add(node.text)
            if node.is_bold:
                self.vector_names.add(node.text)
            return
        if kind in ("subscript", "entry") and args[0].is_name():
            self._visit_subscript(node, is_in_matrix)
            return
        if kind in _VECTOR_OPERATIONS:
            for operand in (leaf for arg in args for leaf in _find_terms(arg)):
                self._mark_as_vector(operand)
        elif kind in ("power", "python_power"):
            self._visit_power(*args)
        elif kind == "divide":
            self._mark_as_scalar(args[1])
        elif kind == "mul":
            for left, right in pairwise(args):
                if right.is_name() and _is_matrix_factor(left):
                    self._multiplied_names.add(right.text)
                    if right.text == "epsilon" and left.kind == "transpose":  # The errors of a regression.
                        self.vector_names.add(right.text)
                elif right.is_name() and left.is_name(*_COEFFICIENT_LETTERS):
                    self.scaled_names.setdefault(left.text, set()).add(right.text)
        is_in_matrix = kind == "matrix" or (is_in_matrix and kind not in _REDUCTIONS)
        if kind == "mul" and any(arg.kind == "transpose" for arg in args):
            is_in_matrix = False
        for arg in args[: _OPERAND_COUNTS.get(kind, len(args))]:
            self._visit(arg, is_in_matrix=is_in_matrix)

    def _visit_subscript(self, node: SyntaxNode, is_in_matrix: bool) -> None:
        base, *indices = node.args
        if node.kind == "subscript" and base.is_bold and len(indices) == 1:
            self.vector_family_names.add(base.text)
        if compound_name := _get_numbered_name(node):
            self._visit(base._replace(text=compound_name), is_in_matrix=is_in_matrix)
        elif len(indices) == 1 and indices[0].kind != "label":
            self.indexed_names.add(base.text)
        if node.kind == "entry":
            self.bare_names.add(base.text)

    def _visit_power(self, base: SyntaxNode, exponent: SyntaxNode) -> None:
        if base.is_name("e"):
            self.uses_euler_number = True
        elif not exponent.is_name("t", "H", "i", "j"):  # These may mean a transpose or an index.
            self._mark_as_scalar(base)
            self._mark_as_scalar(exponent)

    def _mark_as_vector(self, node: SyntaxNode) -> None:
        if node.is_name():
            self.vector_names.add(node.text)
        elif node.kind == "subscript" and node.args[0].is_name() and len(node.args) == 2:
            self.vector_family_names.add(node.args[0].text)
            if compound_name := _get_numbered_name(node):
                self.vector_names.add(compound_name)

    def _mark_as_scalar(self, node: SyntaxNode) -> None:
        """Mark the names that `node` combines entry by entry, unless it involves a matrix."""
        leaves = list(_find_entrywise_operands(node))
        if not any(map(_is_matrix_factor, leaves)):
            names = (_get_numbered_name(leaf) if leaf.kind == "subscript" else leaf.text for leaf in leaves)
            self.scalar_names.update(name for name in names if name and name != "i")


def find_index_names(roots: Iterable[SyntaxNode]) -> set[str]:
    index_names = set()
    for node in (node for root in roots for node in walk_syntax(root)):
        if node.kind in ("entry", "index_sum", "subscript"):
            is_size = node.kind == "subscript" and len(node.args) == 2 and _is_matrix_factor(node.args[0])
            index_names |= {arg.text for arg in node.args[1:] if arg.is_name() and not is_size}
        elif node.is_name() and (sample := SAMPLE_NAME.fullmatch(node.text)):
            index_names.add(sample[2])
    return index_names


def find_size_names(root: SyntaxNode) -> Iterator[str]:
    """Yield the letters used as sizes, such as the m of `eye(m)` or of a sum from 1 to m."""
    for node in walk_syntax(root):
        is_identity = node.kind == "subscript" and node.args[0].is_name("I") and len(node.args) == 2
        if is_identity or node.kind in _SIZE_ARGUMENTS:
            yield from (arg.text for arg in node.args[_SIZE_ARGUMENTS.get(node.kind, 1) :] if arg.is_name())


def find_referenced_names(root: SyntaxNode) -> set[str]:
    """Return every name that `root` may refer to, including the W1 of `W_1` and the A of `a_{ij}`."""
    names = set()
    for node in walk_syntax(root):
        if node.is_name():
            names.add(node.text)
        elif node.kind == "subscript" and (base := node.args[0]).is_name():
            suffix = "".join(arg.text or str(arg.number) for arg in node.args[1:])
            names |= {join_subscript(base.text, suffix), capitalize_letter(base.text)}
    return names


def capitalize_letter(name: str) -> str:
    """Return the matrix whose entries `name` denotes: A for a. Other names are returned unchanged."""
    stem, _ = split_label(name)
    return stem.upper() + name[1:] if len(stem) == 1 and stem.isascii() else name


def _get_numbered_name(node: SyntaxNode) -> str | None:
    """Return the name x1 that `x_1` may denote."""
    base, *indices = node.args
    if node.kind != "subscript" or not base.is_name() or [index.kind for index in indices] != ["number"]:
        return None
    return join_subscript(base.text, str(indices[0].number))


def _is_matrix_factor(node: SyntaxNode) -> bool:
    while node.kind == "inverse":
        node = node.args[0]
    return node.kind in ("matrix", "transpose") or (node.is_name() and get_default_kind(node.text) == "matrix")


def _find_terms(node: SyntaxNode) -> Iterator[SyntaxNode]:
    """Yield the terms of a sum, except default scalars, which spread over it."""
    if node.kind not in ("add", "neg"):
        yield node
        return
    for term in (term for arg in node.args for term in _find_terms(arg)):
        if term.is_name() and get_default_kind(term.text) != "scalar":
            yield term


def _find_entrywise_operands(node: SyntaxNode) -> Iterator[SyntaxNode]:
    if node.kind in _ENTRYWISE_OPERATIONS:
        for arg in node.args:
            yield from _find_entrywise_operands(arg)
    else:
        yield node
