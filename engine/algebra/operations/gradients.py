"""Differentiation operators. `autodiff` registers the rewrites of `grad` and `diff`."""

from .. import shapes
from .registry import register_composite, register_operation, reject_call

grad = register_composite(
    name="grad", spellings=("grad", "gradient"), infer_shape=shapes.infer_gradient_shape, rewrite=None
)
diff = register_composite(name="diff", spellings=("diff",), infer_shape=shapes.infer_derivative_shape, rewrite=None)
# The identity function with a stopped gradient.
const = register_operation(
    name="const",
    spellings=("const",),
    infer_shape=shapes.get_operand_shape,
    evaluate=lambda evaluator, node, operand: operand,
    pullback=reject_call,
)
