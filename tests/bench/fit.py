from functools import partial

import numpy as np
from flint import fmpz_mat
from sklearn.linear_model import Ridge

from engine.data.table import Table, create_table_source
from engine.fitting.design import DesignSpec
from engine.fitting.solve import fit_table
from tests.bench.measure import report_speedup, time_interleaved


def run_benchmarks(large):
    sizes = [(m, p) for m in (10**5, 10**6, *[10**7] * large) for p in (2, 10, 50) if m * p <= 10**8]
    for m, p in sizes:
        rounds = 1 if m * p > 2e7 else 5 if m * p > 1e6 else 15
        # A coefficient near 0 needs a refinement pass, and real tables often have one.
        for has_zero_slope in (False, True) if p == 10 else (False,):
            problem = FitBenchmark(m, p, has_zero_slope)
            nablab_time, ridge, lstsq = time_interleaved(
                problem.run_nablab, problem.run_ridge, problem.run_lstsq, rounds=rounds
            )
            problem.assert_agreement()
            label = f"fit {m:.0e} × {p}" + ", one zero slope" * has_zero_slope
            for peer, peer_time, target in (("Ridge", ridge, 2), ("lstsq", lstsq, 3)):
                row = report_speedup(f"{label} / {peer}", nablab_time, peer_time, target)
                nablab_digits, peer_digits = map(problem.count_correct_digits, ("nablab", peer.lower()))
                yield row | {
                    "met": bool(row["met"] and nablab_digits >= peer_digits),
                    "detail": f"{row['detail']}; digits {nablab_digits:.1f}, {peer_digits:.1f}",
                }


class FitBenchmark:
    """Offset, correlated columns of integers, so that exact sums give the true coefficients.

    Each library gets its preferred memory layout.
    """

    def __init__(self, m, p, has_zero_slope):
        rng = np.random.default_rng(m + p)
        columns = rng.integers(-1000, 1001, (p - 1, m), dtype=np.int16).astype(float)
        columns[1:] += 20 * columns[0]
        columns += 50_000
        slopes = rng.uniform(1, 2, p - 1) / p
        if has_zero_slope:
            slopes[-1] = 0
        self.y = np.rint(slopes @ columns + rng.normal(300, 50, m))
        self.columns, self.thetas, self.residuals = columns, {}, {}
        self.design = np.vstack([np.ones(m), columns]).T
        self._create_source = partial(
            create_table_source, [*map(str, range(p))], np.vstack([columns, self.y]), np.arange(m, dtype=np.int32)
        )

    def run_nablab(self):
        """Uses a new source each time, so that no cache applies."""
        features = len(self.columns)
        fit = fit_table(Table(self._create_source()), DesignSpec(features, tuple(range(features))))
        self.thetas["nablab"] = np.array(fit.theta, dtype=float)
        self.residuals["nablab"] = fit.compute_residuals()

    def run_ridge(self):
        model = Ridge(alpha=0, solver="cholesky").fit(self.columns.T, self.y)
        self.thetas["ridge"] = np.append(model.intercept_, model.coef_)
        self.residuals["ridge"] = self.y - model.predict(self.columns.T)

    def run_lstsq(self):
        self.thetas["lstsq"] = np.linalg.lstsq(self.design, self.y)[0]
        self.residuals["lstsq"] = self.y - self.design @ self.thetas["lstsq"]

    def assert_agreement(self):
        for peer in self.residuals.keys() - {"nablab"}:
            np.testing.assert_allclose(self.thetas["nablab"], self.thetas[peer], rtol=1e-6)
            np.testing.assert_allclose(self.residuals["nablab"], self.residuals[peer], atol=1e-6)

    def count_correct_digits(self, solver):
        """Of the least accurate coefficient. Sums of 1e5 products stay below 2⁵³, so they are exact as floats."""
        if "exact" not in self.thetas:
            blocks = (slice(start, start + 10**5) for start in range(0, len(self.y), 10**5))
            parts = [
                (self.design[rows].T @ self.design[rows], self.design[rows].T @ self.y[rows, None]) for rows in blocks
            ]
            gram, moments = (sum(part[k].astype(np.int64) for part in parts).tolist() for k in (0, 1))
            solution = fmpz_mat(gram).solve(fmpz_mat(moments)).entries()
            self.thetas["exact"] = np.array([int(value.p) / int(value.q) for value in solution])
        return -np.log10(max(abs(self.thetas[solver] / self.thetas["exact"] - 1).max(), 1e-15))
