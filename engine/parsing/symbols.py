"""Resolves names and subscripts to symbols, definitions, constants, indices and entries."""

import re
from fractions import Fraction

from ..algebra import operations as op
from ..algebra.names import join_subscript, split_label
from ..algebra.sizes import SizeVariable, is_vector, unify_sizes
from ..printing.typeset import name_to_math
from .scope import InferenceNode, Scope, Symbol
from .span_errors import create_syntax_error, create_unsupported_error
from .syntax import SyntaxNode
from .usage import SAMPLE_NAME, capitalize_letter

_USUAL_SIZE_NAMES = ("m", "n", "N")


def resolve_name(scope: Scope, syntax: SyntaxNode) -> InferenceNode:
    name = syntax.text
    if name in scope.bound_indices and (name in scope.definitions or not scope.is_explicit(name)):
        return scope.create_index(syntax)
    if name in scope.definitions:
        definition = scope.definitions[name]
        for index_name, index_range in definition.index_ranges.items():
            unify_sizes(scope.index_ranges.setdefault(index_name, index_range), index_range)
        return scope.create_node(op.defined, syntax, *definition.node.args, data=definition.node.data)
    if not scope.is_known(name) and (node := _resolve_undeclared_name(scope, syntax)):
        return node
    if "^" in name:
        _validate_label(scope, syntax)
    if name not in scope.symbols:
        # A column times a matrix is never defined, so the c of cA can only be a scalar.
        is_coefficient = any(scope.get_kind(factor) == "matrix" for factor in scope.usage.scaled_names.get(name, ()))
        kind = "scalar" if is_coefficient else scope.usage.get_kind(name)
        scope.symbols[name] = Symbol(name, frozenset(), scope.create_default_shape(name, kind))
    return scope.create_node(op.symbol, syntax, data=scope.symbols[name])


def is_euler_number(scope: Scope, syntax: SyntaxNode) -> bool:
    """An undeclared e is Euler's number in a chain that raises it to a power."""
    usage = scope.usage
    is_name = "e" in usage.matrix_entry_names or scope.is_explicit("e") or "e" in scope.given_shapes
    return syntax.is_name("e") and usage.uses_euler_number and not is_name


def resolve_named_subscript(scope: Scope, syntax: SyntaxNode) -> InferenceNode:
    """Resolve `x_i`, `a_{ij}`, `W_1` or `x_{new}` to an entry, a member of a family of vectors, or a name."""
    base, *scripts = syntax.args
    name = base.text
    if name == "I" and len(scripts) == 1 and not scope.is_known("I"):
        return scope.create_node(op.identity, syntax, data=(scope.resolve_size(scripts[0]), True))
    if (sample := SAMPLE_NAME.fullmatch(name)) and not scope.is_known(name):
        return _create_sample(scope, syntax, sample, *scripts)
    compound_name = join_subscript(name, "".join(script.text or str(script.number) for script in scripts))
    is_label = len(scripts) > 2 or any(script.kind == "label" or script.text.isupper() for script in scripts)
    is_present = scope.is_known(name) or name in scope.usage.bare_names
    is_family = name in scope.usage.vector_family_names and not scope.is_explicit(name)
    if scope.is_known(compound_name) or is_label:
        return _resolve_compound_name(scope, syntax, compound_name)
    if len(scripts) == 2:
        return _create_matrix_entry(scope, syntax, scripts)
    if name == "e" and is_family and not is_present:
        return scope.create_node(
            op.unit, syntax, scope.create_index(scripts[0]), data=scope.create_size(may_be_one=True)
        )
    is_matrix = scope.get_kind(name) == "matrix"
    if scripts[0].kind == "number":
        digits, matrix_name = str(scripts[0].number), name if is_matrix else capitalize_letter(name)
        is_matrix_present = scope.is_known(matrix_name) or matrix_name in scope.usage.bare_names
        if len(digits) == 2 and "0" not in digits and is_matrix_present and (is_matrix or not is_present):
            return _create_matrix_entry(scope, syntax, split_digits(scripts[0]))
        if is_matrix or is_family or not is_present:
            return _resolve_compound_name(scope, syntax, compound_name)
        if scope.get_kind(name) == "scalar" and name not in scope.given_shapes:
            return _resolve_compound_name(scope, syntax, compound_name)
        if digits == "0":
            raise create_syntax_error("index-zero", syntax.start, syntax.end, text=compound_name)
    elif is_matrix:
        return _resolve_compound_name(scope, syntax, compound_name)
    elif is_family and not is_present:
        return _create_family_member(scope, syntax, compound_name)
    elif is_family and not base.is_bold and name not in scope.given_shapes:
        return _resolve_compound_name(scope, syntax, compound_name)
    return scope.create_node(op.entry, syntax, resolve_name(scope, base), scope.create_index(scripts[0]))


def create_entry(scope: Scope, syntax: SyntaxNode, base: InferenceNode) -> InferenceNode:
    """Create the entry of a compound expression, such as `(AB)_{12}`."""
    scripts = list(syntax.args[1:])
    if len(scripts) > 2 or any(script.kind == "label" or script.text.isupper() for script in scripts):
        raise create_syntax_error("bad-index", scripts[0].start, syntax.end)
    if len(scripts) == 1 and scripts[0].number in range(11, 100) and not is_vector(base.shape):
        scripts = split_digits(scripts[0])
    return scope.create_node(op.entry, syntax, base, *map(scope.create_index, scripts))


def split_digits(number: SyntaxNode) -> list[SyntaxNode]:
    return [number._replace(number=Fraction(digit)) for digit in str(number.number)]


def _resolve_undeclared_name(scope: Scope, syntax: SyntaxNode) -> InferenceNode | None:
    """Return the constant, index, size or sample that the name denotes. None means that it is a new symbol."""
    name, usage = syntax.text, scope.usage
    if name == "I":
        size = scope.identity_size or scope.create_size(may_be_one=True)
        if isinstance(size, SizeVariable):
            scope.identities[size] = False
        return scope.create_node(op.identity, syntax, data=(size, False))
    if name == "pi" and name not in usage.indexed_names and not syntax.is_bold:
        return scope.create_node(op.pi, syntax)
    if is_euler_number(scope, syntax) and name not in usage.vector_names:
        return scope.create_node(op.exp, syntax, scope.create_node(op.number, syntax, data=Fraction(1)))
    if sample := SAMPLE_NAME.fullmatch(name):
        return _create_sample(scope, syntax, sample)
    is_size = name in scope.declared_sizes or (name in scope.size_names and name not in usage.vector_names)
    if is_size and (name not in usage.matrix_entry_names or name in scope.size_names):
        return scope.create_node(op.size, syntax, data=(name, scope.resolve_size(syntax)))
    if name in scope.index_names and name not in usage.vector_names:
        return scope.create_index(syntax)
    if name in _USUAL_SIZE_NAMES and name in usage.scalar_names and usage.has_arrays:
        raise create_syntax_error("ambiguous-size", syntax.start, syntax.end, text=name)
    return None


def _validate_label(scope: Scope, syntax: SyntaxNode) -> None:
    """Reject `W^{(l)}` where it cannot be an independent name."""
    stem, label = split_label(syntax.text)
    if not set(re.findall(r"[^\W\d]+", label)).isdisjoint(scope.bound_indices):
        raise create_unsupported_error("family", syntax.start, syntax.end)
    if syntax.text in scope.declared_names or syntax.text in scope.given_shapes:
        return
    if any(name[0] == stem for name in scope.usage.bare_names if SAMPLE_NAME.fullmatch(name)):
        raise create_unsupported_error("family", syntax.start, syntax.end)
    is_scalar_present = stem in scope.usage.bare_names and scope.get_kind(stem) == "scalar"
    if label[0] == "(" and (scope.is_explicit(stem) or is_scalar_present):
        raise create_syntax_error("ambiguous-superscript", syntax.start, syntax.end)


def _resolve_compound_name(scope: Scope, syntax: SyntaxNode, compound_name: str) -> InferenceNode:
    is_summed = any(script.text in scope.bound_indices for script in syntax.args[1:] if script.is_name())
    if is_summed and compound_name not in scope.definitions:
        raise create_unsupported_error("family", syntax.start, syntax.end)
    base = syntax.args[0]
    if base.text in scope.usage.vector_family_names:
        scope.usage.vector_names.add(compound_name)
    return resolve_name(scope, base._replace(text=compound_name, start=syntax.start, end=syntax.end))


def _create_matrix_entry(scope: Scope, syntax: SyntaxNode, indices: list[SyntaxNode]) -> InferenceNode:
    base = syntax.args[0]
    name, capital = base.text, capitalize_letter(base.text)
    if name == "delta" and (not scope.is_known(name) or scope.get_kind(name) != "matrix"):
        name = "I"
    elif capital != name and (not scope.is_known(name) or (scope.get_kind(name) != "matrix" and not base.is_bold)):
        name = name if scope.is_explicit(name) and not scope.is_known(capital) else capital
    matrix = resolve_name(scope, base._replace(text=name))
    return scope.create_node(op.entry, syntax, matrix, *map(scope.create_index, indices))


def _create_sample(scope: Scope, syntax: SyntaxNode, sample: re.Match[str], *features: SyntaxNode) -> InferenceNode:
    """y⁽ⁱ⁾ is an entry of y, x⁽ⁱ⁾ is row i of X as a column, and xⱼ⁽ⁱ⁾ is an entry of X."""
    leaf = SyntaxNode("name", (), syntax.start, syntax.end)
    index = scope.create_index(leaf._replace(text=sample[2]))
    array = resolve_name(scope, leaf._replace(text="X" if sample[1] == "x" else "y"))
    if len(features) > 1:
        raise create_syntax_error("bad-index", syntax.start, syntax.end)
    if features or sample[1] == "y":
        return scope.create_node(op.entry, syntax, array, index, *map(scope.create_index, features))
    return _create_row(scope, syntax, array, index)


def _create_family_member(scope: Scope, syntax: SyntaxNode, compound_name: str) -> InferenceNode:
    """The vectors x_i are the rows of a matrix X. Texts differ on rows or columns, so X itself must not occur."""
    base, index = syntax.args
    matrix_name = capitalize_letter(base.text)
    if matrix_name == base.text or (index.text not in scope.bound_indices and index.text not in "ijk"):
        return _resolve_compound_name(scope, syntax, compound_name)
    if matrix_name in scope.usage.bare_names or scope.is_explicit(matrix_name):
        values = {"name": name_to_math(compound_name), "matrix": name_to_math(matrix_name), "text": matrix_name}
        raise create_syntax_error("ambiguous-family", syntax.start, syntax.end, **values)
    return _create_row(scope, syntax, resolve_name(scope, base._replace(text=matrix_name)), scope.create_index(index))


def _create_row(scope: Scope, syntax: SyntaxNode, matrix: InferenceNode, index: InferenceNode) -> InferenceNode:
    unit_vector = scope.create_node(op.unit, syntax, index, data=scope.create_size(may_be_one=True))
    return scope.create_node(op.mul, syntax, scope.create_node(op.transpose, syntax, matrix), unit_vector)
