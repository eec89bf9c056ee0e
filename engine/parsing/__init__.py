"""Parses text into expression trees. `engine.parsing.parse` is the entry point.

| Stage | Modules | Output |
|---|---|---|
| normalize characters and fonts | `normalization` | text of the same length |
| split into statements | `annotations`, `segmentation`, `statements` | `Statement` |
| tokenize | `tokens`, `token_rewrites`, `implicit_notation` | `Token` |
| parse | `parser`, `operands`, `functions`, `derivatives`, `literals` | `SyntaxNode` |
| infer names and shapes | `usage`, `scope`, `inference`, `symbols` | `InferenceNode` |
| build | `builder` | `Expr` |

`statement_parsing`, `shape_pass` and `pipeline` run the stages. No stage drops or reinterprets a token to make the
input valid. Shapes select among common interpretations; if several remain valid, the error lists them.
"""
