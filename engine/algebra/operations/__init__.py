"""The operations, one module for each topic.

Call an operation to build a node, and compare `node.op` with an operation to tell what a node is.

| Leaf | `data` | Build with |
|---|---|---|
| `number` | a Fraction, never negative | `create_scalar(-3)` |
| `symbol` | name, properties, shape | `create_symbol("A", ("m", "n"))` |
| `identity` | size, whether the size is written out | `create_identity("n")` |
| `ones`, `zeros` | shape | `ones(data=(3, 1))` |
| `index` | name, range | `index(data=("i", "m"))` |
| `size` | name, size: a size variable used as a number | `size(data=("m", "m"))` |

`defined(body, data=(name, properties))` is a name given by `:=`: it prints as the name and has the body's value.
`matrix(*entries, data=shape)` lists its entries row by row. `entry(A, i, j)` and `entry(x, i)` take index nodes or
numbers, and `index_sum(body, i, k)` index nodes. `grad(f, A)` takes a symbol or its transpose; `diff(f, x)` takes a
scalar symbol or an entry of one. `unit(i, data=n)` is column i of the n×n identity.
"""

# ruff: noqa: F403
from .basic import *
from .entrywise import *
from .gradients import *
from .indexing import *
from .leaves import *
from .linalg import *
from .powers import *
from .registry import OPERATIONS

PUBLIC_OPERATIONS = {key: operation for key, operation in OPERATIONS.items() if not operation.is_internal}
FUNCTIONS = tuple(operation for operation in PUBLIC_OPERATIONS.values() if operation.spellings)
