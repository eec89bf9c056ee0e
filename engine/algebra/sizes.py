"""Size variables and their unification."""

type InferredSize = int | str | SizeVariable
type InferredShape = tuple[InferredSize, InferredSize]


class SizeVariable:
    """A size to infer, with an optional name `letter`. Each change is logged in `trail` for backtracking."""

    __slots__ = ("binding", "letter", "may_be_one", "serial_number", "trail")

    def __init__(self, trail: Trail, serial_number: int, *, may_be_one: bool, letter: str | None = None) -> None:
        self.binding: InferredSize | None = None
        self.trail, self.serial_number, self.may_be_one, self.letter = trail, serial_number, may_be_one, letter


type Trail = list[tuple[SizeVariable, bool, str | None]]  # An unbound size with its earlier `may_be_one` and `letter`.


def resolve_size(size: InferredSize) -> InferredSize:
    while type(size) is SizeVariable and size.binding is not None:
        size = size.binding
    return size


def unify_sizes(left: InferredSize, right: InferredSize) -> bool:
    """Unify `left` and `right`, binding the newer `SizeVariable` in place.

    Return False if they conflict, as sizes with different names do.
    """
    if left == right:
        return True
    left, right = resolve_size(left), resolve_size(right)
    if type(right) is not SizeVariable or (type(left) is SizeVariable and left.serial_number > right.serial_number):
        left, right = right, left
    if left == right or type(right) is not SizeVariable:
        return left == right
    left_letter = left.letter if type(left) is SizeVariable else left if type(left) is str else None
    if (left_letter and right.letter and left_letter != right.letter) or (left == 1 and not right.may_be_one):
        return False
    if type(left) is SizeVariable:
        left.trail.append((left, left.may_be_one, left.letter))
        left.may_be_one &= right.may_be_one
        left.letter = left.letter or right.letter
    right.trail.append((right, right.may_be_one, right.letter))
    right.binding = left
    return True


def unify_shapes(left: InferredShape, right: InferredShape) -> bool:
    return unify_sizes(left[0], right[0]) and unify_sizes(left[1], right[1])


def is_scalar(shape: InferredShape) -> bool:
    return shape == (1, 1) or (resolve_size(shape[0]) == 1 and resolve_size(shape[1]) == 1)


def is_vector(shape: InferredShape) -> bool:
    return resolve_size(shape[0]) == 1 or resolve_size(shape[1]) == 1
