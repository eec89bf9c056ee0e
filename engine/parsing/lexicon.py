"""The words, commands and signs of the notation, and those that it recognizes as unsupported."""

from ..algebra.operations import FUNCTIONS


def _index_spellings(spellings_by_key: dict[str, str]) -> dict[str, str]:
    return {spelling: key for key, spellings in spellings_by_key.items() for spelling in spellings.split()}


FUNCTION_WORDS = {word: operation.name for operation in FUNCTIONS for word in operation.spellings}
# These have no operation of their own, or no spelling in it. Most are numpy's.
FUNCTION_WORDS |= {word: word for word in ("ones", "zeros", "eye", "unit", "array", "transpose", "solve", "square")}
FUNCTION_WORDS |= {"outer": "outer", "identity": "eye", "tensor": "array", "matrix": "array", "dot": "dot"}
FUNCTION_WORDS |= {"matmul": "dot", "multiply": "hadamard", "power": "entry_power", "matrix_power": "power"}

SIGN_KINDS = {"⊙": ".*", "⊘": "./", ".'": "'", ".T": "'", "==": "=", "⟨": "<", "⟩": ">", "⊤": "T"}
SIGN_KINDS |= {"\\|": "‖", "\\{": "(", "\\}": ")"}
COMMAND_KINDS = _index_spellings(
    {
        "·": "cdot",
        "*": "times ast",
        ".*": "odot circ",
        "./": "oslash",
        "/": "div",
        "'": "prime",
        "T": "top intercal T",
        "∇": "nabla bigtriangledown triangledown",
        "∂": "partial",
        "∑": "sum",
        "frac": "frac dfrac tfrac cfrac",
        "|": "vert mid",
        "|(": "lvert",
        "|)": "rvert",
        "‖": "Vert parallel",
        "‖(": "lVert",
        "‖)": "rVert",
        "<": "langle",
        ">": "rangle",
        "(": "lbrack lbrace",
        ")": "rbrack rbrace",
        "over": "over",
        "\\\\": "cr",
    }
)
MATRIX_DELIMITERS = dict.fromkeys(("bmatrix", "pmatrix", "Bmatrix", "smallmatrix", "matrix", "array"), "")
MATRIX_DELIMITERS |= {"vmatrix": "|", "Vmatrix": "‖"}

# Each spelling maps to a `no-…` message in notation.toml.
UNSUPPORTED_FEATURES = _index_spellings(
    {
        "rank": "rank matrix_rank",
        "pinv": r"pinv \dagger †",
        "eigenvalues": "eig eigvals svd",
        "relation": r"~= != <= >= < > ≠ ≤ ≥ ≈ ∼ ~ ≡ ∝ ⪰ ≻ ⊥ \ne \neq \not \le \leq \ge \geq \lt \gt \approx \sim \simeq"
        r" \equiv \propto \succ \succeq \perp \bot \overset \stackrel",
        "implication": r"=> <=> ⇒ ⇔ → ⟹ ⟺ ∵ \Rightarrow \Longrightarrow \implies \iff \Leftrightarrow \to \rightarrow"
        r" \because assume",
        "dots": r"... … ⋯ ⋮ ⋱ \dots \cdots \ldots \vdots \ddots",
        "optimization": r"argmin argmax min max \arg \min \max \argmin \argmax \underset",
        "kronecker": r"kron vec ⊗ \otimes",
        "function": "expm relu softmax logsumexp sign sgn mean prod jacobian hessian axis cov var Cov Var arg"
        r" tan cot sinh cosh arcsin arccos arctan einsum allclose \tan \cot \sinh \cosh \lg",
    }
)
PROSE_WORDS = frozenset(
    "all also and any are because but each every for from given hence holds implies let not only provided since such "  # noqa: SIM905
    "that the then therefore this thus when where which while with Let For Then Thus Hence Since Proof Note "
    "Theorem Lemma Therefore assert QED".split()
)
