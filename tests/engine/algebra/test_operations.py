import pytest

from engine.algebra import operations as op
from engine.algebra import shapes
from engine.algebra.operations.registry import register_operation, reject_call
from engine.autodiff import reverse_mode
from engine.errors import NablabError
from engine.messages import iter_segments
from engine.printing.typeset import to_math


def test_every_operation_has_evaluation_rule_or_rewrite():
    assert all(operation.rewrites for operation in reverse_mode.DERIVATIVE_OPERATIONS)
    composites = [operation for operation in op.OPERATIONS.values() if operation.evaluate is reject_call]
    assert op.power in composites
    assert [operation for operation in composites if not operation.rewrites] == []


def test_registration_rejects_duplicate_name():
    with pytest.raises(ValueError, match="'trace' is already registered"):
        register_operation(
            name="trace", infer_shape=shapes.get_scalar_shape, evaluate=reject_call, pullback=reject_call
        )


def test_shape_error_typesets_operand_when_displayed():
    operand = op.transpose(op.create_symbol("A", (2, 3)))
    with pytest.raises(NablabError, match="3×2") as error:
        op.trace(operand)
    assert to_math(operand) in list(iter_segments(error.value.message, "en"))
