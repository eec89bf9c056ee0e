"""Decides whether a claim is true. `docs/checking.md` defines the outcomes.

| Task | Function |
|---|---|
| Check a claim for all values | `claims.check_equation`, which returns a `verdict.Verdict` |
| The same within a given `budget.WorkBudget` | `claims.check_within_budget` |
| Compare the sides at given values, once per frame | `comparison.compare_sides` |
| Check each line of a worksheet | `worksheets.check_lines` |
"""
