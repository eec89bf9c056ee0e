"""Turns syntax into inference nodes. Where a spelling has several meanings, the operands' shapes select one."""

from ..algebra import operations as op
from ..algebra import shapes
from ..algebra.expression import ShapeMismatchError
from ..algebra.limits import MAX_SIZE
from ..algebra.sizes import is_scalar, is_vector, resolve_size, unify_shapes, unify_sizes
from ..errors import ShapeError
from ..messages import Message
from .scope import InferenceNode, Scope, find_symbols
from .span_errors import (
    SpanError,
    create_limit_error,
    create_syntax_error,
    create_unsupported_error,
)
from .symbols import create_entry, is_euler_number, resolve_name, resolve_named_subscript
from .syntax import SyntaxNode

_POWER_KINDS = ("power", "python_power", "numpy_power")


def infer_node(scope: Scope, syntax: SyntaxNode) -> InferenceNode:
    kind, args = syntax.kind, syntax.args
    match kind:
        case "name":
            return resolve_name(scope, syntax)
        case "number":
            return scope.create_node(op.number, syntax, data=syntax.number)
        case "label":
            raise create_syntax_error("bad-index", syntax.start, syntax.end)
        case "subscript" if args[0].is_name():
            return resolve_named_subscript(scope, syntax)
        case "subscript":
            return create_entry(scope, syntax, infer_node(scope, args[0]))
        case "entry":
            return scope.create_node(op.entry, syntax, infer_node(scope, args[0]), *map(scope.create_index, args[1:]))
        case "index_sum":
            return _infer_index_sum(scope, syntax, None)
        case "upper_limit":
            return _infer_index_sum(scope, *args)
        case "eye":
            return scope.create_node(op.identity, syntax, data=(scope.resolve_size(args[0]), True))
        case "unit":
            return scope.create_node(op.unit, syntax, scope.create_index(args[0]), data=scope.resolve_size(args[1]))
        case "ones" | "zeros":
            sizes = [scope.resolve_size(arg) for arg in args] or [scope.create_size(may_be_one=True)]
            return scope.create_node(
                op.PUBLIC_OPERATIONS[kind], syntax, data=(sizes[0], sizes[1] if len(sizes) > 1 else 1)
            )
        case "membership":
            return _infer_membership(scope, syntax)
        case "after_dot" | "after_slash":
            return _infer_marked_factor(scope, syntax)
        case "matrix" if max(syntax.shape) > MAX_SIZE:
            raise create_limit_error("size", MAX_SIZE, syntax.start, syntax.start + 1)
        case _ if kind in _POWER_KINDS and is_euler_number(scope, args[0]):
            return scope.create_node(op.exp, syntax, infer_node(scope, args[1]))
    return _apply_operation(scope, syntax, [infer_node(scope, arg) for arg in args])


def _apply_operation(scope: Scope, syntax: SyntaxNode, operands: list[InferenceNode]) -> InferenceNode:
    kind, first = syntax.kind, operands[0]
    # A mismatch leaves arbitrary shapes, and given shapes are checked only after the general reading has passed.
    has_general_shapes = not (scope.has_mismatch or scope.given_shapes)
    match kind:
        case "matrix":
            if has_general_shapes and (block := next((each for each in operands if not is_scalar(each.shape)), None)):
                raise create_unsupported_error("blocks", block.start, block.end)
            return scope.create_node(op.matrix, syntax, *operands, data=syntax.shape)
        case "bars":
            if has_general_shapes and _is_proper_vector(first):
                raise create_syntax_error("ambiguous-bars", syntax.start, syntax.end)
            kind = "abs" if is_scalar(first.shape) else "det"
        case "mul":
            operands = _insert_dot_products(scope, syntax, operands)
            if len(operands) == 1:
                return operands[0]
        case "transpose" if has_general_shapes and _is_scalar_derivative(scope, syntax, first):
            raise create_syntax_error("ambiguous-prime", syntax.start, syntax.end)
        case "numpy_multiply":
            kind = "hadamard" if sum(not is_scalar(operand.shape) for operand in operands) > 1 else "mul"
        case "numpy_divide":
            kind = "divide" if is_scalar(operands[1].shape) else "entry_divide"
        case "numpy_power":
            kind = "power" if all(is_scalar(operand.shape) for operand in operands) else "entry_power"
        case "python_power" if _is_proper_vector(first):  # A vector has no other powers than numpy's.
            kind = "entry_power"
        case "power" | "python_power":
            if has_general_shapes and not is_scalar(first.shape) and not _is_integer_constant(operands[1]):
                raise create_unsupported_error("matrix-power", operands[1].start, operands[1].end)
            kind = "power"
        case "vector_norm":
            return _create_vector_norm(scope, syntax, first)
        case "inner_product":
            product = scope.create_node(op.mul, syntax, scope.create_node(op.transpose, syntax, first), operands[1])
            return product if is_scalar(product.shape) else scope.create_node(op.trace, syntax, product)
        case "outer":
            left, right = (_convert_to_column(scope, syntax, operand) for operand in operands)
            return scope.create_node(op.mul, syntax, left, scope.create_node(op.transpose, syntax, right))
        case "total" | "summation":
            return _create_total(scope, syntax, first)
        case "grad" | "diff" | "partial" | "nabla" | "prime":
            kind = _select_derivative(syntax, *operands, has_general_shapes=has_general_shapes)
        case "add":
            _validate_sum(scope, syntax, operands)
            _validate_prefix_operators(scope, syntax, operands)
    return scope.create_node(op.PUBLIC_OPERATIONS[kind], syntax, *operands)


def _is_proper_vector(node: InferenceNode) -> bool:
    return is_vector(node.shape) and not is_scalar(node.shape)


def _is_column(shape: object) -> bool:
    return isinstance(shape, tuple) and resolve_size(shape[1]) == 1 and not is_scalar(shape)


def _is_integer_constant(node: InferenceNode) -> bool:
    node = node.args[0] if node.op is op.defined else node
    while node.op is op.neg:
        node = node.args[0]
    return node.op is op.number and node.number.denominator == 1


def _convert_to_column(scope: Scope, syntax: SyntaxNode, node: InferenceNode) -> InferenceNode:
    if not is_vector(node.shape):
        raise SpanError(ShapeError(Message("notation.outer-of-matrix")), node.start, node.end)
    return node if resolve_size(node.shape[1]) == 1 else scope.create_node(op.transpose, syntax, node)


def _infer_marked_factor(scope: Scope, syntax: SyntaxNode) -> InferenceNode:
    """Reject `1/2m` and `x/2σ²`, in which authors mean the whole product as the denominator."""
    node = infer_node(scope, syntax.args[0])
    base = node.args[0] if node.op is op.power else node
    is_usual_denominator = base.op in (op.size, op.pi) or (base.op is op.symbol and base.name == "sigma")
    if syntax.kind == "after_slash" and is_usual_denominator:
        raise create_syntax_error("ambiguous-denominator", syntax.start, syntax.end)
    return node


def _insert_dot_products(scope: Scope, syntax: SyntaxNode, factors: list[InferenceNode]) -> list[InferenceNode]:
    """A dot between two columns is their inner product. As in numpy, `x @ A` is the vector with the entries of xᵀA."""
    result, is_vector_matrix_product = factors[:1], False
    for factor_syntax, factor in zip(syntax.args[1:], factors[1:], strict=True):
        is_matmul = factor_syntax.kind == "after_dot" and factor_syntax.text == "@"
        is_unchanged_by_transpose = is_matmul and _is_transposed_one_dimensional(scope, factor_syntax.args[0])
        operand = factor.args[0] if is_unchanged_by_transpose else factor
        is_matmul_by_matrix = is_matmul and not is_vector(operand.shape)
        is_dot_by_column = factor_syntax.kind == "after_dot" and _is_column(operand.shape)
        if (is_dot_by_column or is_matmul_by_matrix) and _is_column_product(result):
            result = [_transpose_product(scope, syntax, result)]
            is_vector_matrix_product = is_matmul_by_matrix
        is_vector_matrix_product &= not is_dot_by_column
        result.append(operand)
    return [_transpose_product(scope, syntax, result)] if is_vector_matrix_product else result


def _is_transposed_one_dimensional(scope: Scope, syntax: SyntaxNode) -> bool:
    """Whether `syntax` is the transpose of a numpy array with one axis, which is that array."""
    if syntax.kind != "transpose":
        return False
    array = syntax.args[0]
    return (scope.definitions.get(array.text, array) if array.is_name() else array).is_one_dimensional


def _is_column_product(factors: list[InferenceNode]) -> bool:
    try:
        return _is_column(shapes.infer_product_shape(factors, None))
    except ShapeMismatchError:
        return False


def _transpose_product(scope: Scope, syntax: SyntaxNode, factors: list[InferenceNode]) -> InferenceNode:
    product = factors[0] if len(factors) == 1 else scope.create_node(op.mul, syntax, *factors)
    return scope.create_node(op.transpose, syntax, product)


def _validate_prefix_operators(scope: Scope, syntax: SyntaxNode, terms: list[InferenceNode]) -> None:
    """Reject `∑_i x_i + y_i` and `∇_x x'x + b'x`, in which authors mean the operator to cover the later term."""
    summed_indices: set[str] = set()
    variables: set[str] = set()
    for term_syntax, term in zip(syntax.args, terms, strict=True):
        is_scalar_function = variables and is_scalar(term.shape) and not scope.has_mismatch
        if summed_indices.intersection(term.free_indices) or (
            is_scalar_function and any(symbol.name in variables for symbol in find_symbols([term]))
        ):
            raise create_syntax_error("ambiguous-extent", term_syntax.start, term_syntax.end)
        prefix = term_syntax
        while not prefix.is_grouped and prefix.kind in ("neg", "mul", "upper_limit"):
            prefix = prefix.args[-1 if prefix.kind == "mul" else 0]
        if prefix.kind not in ("index_sum", "nabla", "partial") or prefix.is_grouped:
            continue
        body, *operands = prefix.args
        if body.is_grouped or body.start < operands[0].start:  # Brackets or a fraction end the body.
            continue
        if prefix.kind == "index_sum":
            summed_indices |= {index.text for index in operands}.difference(scope.bound_indices)
        elif not is_scalar(term.shape):
            variables.add(operands[0].text)


def _is_scalar_derivative(scope: Scope, syntax: SyntaxNode, operand: InferenceNode) -> bool:
    """Whether the transpose `syntax` is the derivative `(t^2)'` in a formula of undeclared scalars."""
    if scope.usage.has_arrays or not syntax.args[0].is_grouped or not is_scalar(operand.shape):
        return False
    symbols = find_symbols([operand])
    return bool(symbols) and all(is_scalar(symbol.shape) and not scope.is_explicit(symbol.name) for symbol in symbols)


def _validate_sum(scope: Scope, syntax: SyntaxNode, terms: list[InferenceNode]) -> None:
    if any(is_scalar(term.shape) for term in terms):
        for size in (term.shape[0] for term in terms):
            if size in scope.identities:
                scope.identities[size] = True
    term_syntax = [arg.args[0] if arg.kind == "neg" else arg for arg in syntax.args]
    names = {arg.text for arg in term_syntax if arg.is_name() and not scope.is_explicit(arg.text)}
    for arg, term in zip(term_syntax, terms, strict=True):
        is_entry = (term.args[0] if term.op is op.neg else term).op is op.entry
        if arg.kind == "subscript" and is_entry and arg.args[0].is_name(*names) and names and not scope.given_shapes:
            raise create_syntax_error("ambiguous-entry", arg.start, arg.end)  # x − x_1


def _infer_membership(scope: Scope, syntax: SyntaxNode) -> InferenceNode:
    node = infer_node(scope, syntax.args[0])
    rows, columns, *_ = (*map(scope.resolve_size, syntax.args[1:]), 1, 1)
    if not scope.has_mismatch and node.op is not op.number and not unify_shapes(node.shape, (rows, columns)):
        raise SpanError(ShapeError(Message("notation.wrong-membership")), syntax.args[0].end, syntax.end)
    return node


def _infer_index_sum(scope: Scope, syntax: SyntaxNode, limit: SyntaxNode | None) -> InferenceNode:
    body, *index_syntax = syntax.args
    names = [index.text for index in index_syntax]
    for position, index in enumerate(index_syntax):
        if not index.is_name() or index.text in names[:position]:
            raise create_syntax_error("sum-index", index.start, index.end)
    if limit and (limit.text in scope.bound_indices or limit.kind not in ("name", "number")):
        raise create_unsupported_error("partial-sum", limit.start, limit.end)
    outer_ranges = {name: scope.index_ranges.pop(name) for name in names if name in scope.index_ranges}
    scope.bound_indices += names
    try:
        indices = list(map(scope.create_index, index_syntax))
        node = scope.create_node(op.index_sum, syntax, infer_node(scope, body), *indices)
    finally:
        del scope.bound_indices[-len(names) :]
        for name in names:
            scope.index_ranges.pop(name, None)
        scope.index_ranges |= outer_ranges
    for index_node, index in zip(indices, index_syntax, strict=True):
        if limit and not unify_sizes(index_node.extent, scope.resolve_size(limit)):
            raise create_syntax_error("sum-range", limit.start, limit.end, index=index.text)
        if not limit and not scope.has_mismatch and not _selects_entry(node.args[0], index.text):
            raise create_syntax_error("index-unused", index.start, index.end, index=index.text)
    return node


def _selects_entry(node: InferenceNode, index_name: str) -> bool:
    if index_name not in node.free_indices:
        return False
    if node.op is op.defined or (
        node.op in (op.entry, op.unit) and any(arg.op is op.index and arg.name == index_name for arg in node.args)
    ):
        return True
    return any([_selects_entry(arg, index_name) for arg in node.args])  # noqa: C419


def _create_total(scope: Scope, syntax: SyntaxNode, body: InferenceNode) -> InferenceNode:
    """`∑ x_i` and `sum(x[i])` sum over their one free index. Otherwise the sum is over all entries."""
    index_names = body.free_indices.difference(scope.bound_indices)
    if not index_names or (syntax.kind == "total" and not is_scalar(body.shape)):
        return scope.create_node(op.total, syntax, body)
    if len(index_names) > 1:
        raise create_syntax_error("ambiguous-sum", syntax.start, syntax.end)
    index = scope.create_index(SyntaxNode("name", (), syntax.start, syntax.end, min(index_names)))
    return scope.create_node(op.index_sum, syntax, body, index)


def _create_vector_norm(scope: Scope, syntax: SyntaxNode, argument: InferenceNode) -> InferenceNode:
    if not is_vector(argument.shape) and not scope.has_mismatch:
        raise create_syntax_error("matrix-norm", syntax.start, syntax.end)
    if syntax.number == 2:
        return scope.create_node(op.norm, syntax, argument)
    return scope.create_node(op.total, syntax, scope.create_node(op.absolute, syntax, argument))


def _select_derivative(
    syntax: SyntaxNode, function: InferenceNode, variable: InferenceNode, *, has_general_shapes: bool
) -> str:
    """Return the operation, grad or diff, that a derivative's spelling denotes."""
    name = variable.args[0] if variable.op is op.entry else variable
    name = name.args[0] if name.op is op.transpose else name
    if name.op not in (op.symbol, op.defined):
        raise create_syntax_error("not-a-variable", variable.start, variable.end)
    if variable.op is op.entry or syntax.kind in ("grad", "diff"):
        return "diff" if variable.op is op.entry else syntax.kind
    if is_scalar(variable.shape):
        return "grad" if is_scalar(function.shape) and syntax.kind != "prime" else "diff"
    if syntax.kind == "prime":
        raise create_unsupported_error("prime", syntax.start, syntax.end)
    if has_general_shapes and not is_scalar(function.shape):
        raise create_unsupported_error("jacobian", syntax.start, syntax.end)
    return "grad"
