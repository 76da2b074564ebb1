"""Times package fit beside glmnet and scikit-learn, on one thread and at a relative duality gap of 1e-6.

    python bench/fit.py [--rscript PATH] [--only PATTERN] [--keep DIRECTORY]

Run it from the repository's root. This script computes every gap from the coefficients. Each peer
runs with tighter and tighter settings until it reaches the gap, and only that run's processor time counts.
"""

from __future__ import annotations

import argparse
import fnmatch
import json
import os
import subprocess
import tempfile
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from time import process_time
from typing import Any

for _pool in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
    os.environ[_pool] = "1"

import numpy as np  # noqa: E402
import scipy.sparse as sp  # noqa: E402
from scipy.special import entr, expit  # noqa: E402
from sklearn import linear_model  # noqa: E402

GAP = 1e-6
PEER_TIME_LIMIT = 12  # seconds: a peer that takes longer and still exceeds the gap is not tightened further
Run = Callable[[], tuple[float, np.ndarray]]  # gives the seconds, and a row of coefficients for each lambda


@dataclass
class Job:
    x: Any
    y: np.ndarray
    loss: str
    lambdas: np.ndarray
    folds: np.ndarray | None


def generate(shape: str, kind: str, correlated: bool) -> Job:
    rng = np.random.default_rng(1)
    n, p = {"wide": (500, 20000), "tall": (100000, 200), "sparse": (20000, 50000)}.get(shape) or (
        (50000, 100) if shape == "logistic" else (5000, 50)
    )
    if shape == "sparse":
        x = sp.random_array((n, p), density=1e-3, format="csc", rng=rng, data_sampler=rng.standard_normal)
        if correlated:  # each odd column shares its neighbour's entries
            x = sp.csc_array(x @ (sp.eye_array(p) + sp.diags_array(np.arange(1, p) % 2.0, offsets=1)))
            x.sort_indices()
    else:
        x = np.asfortranarray(rng.standard_normal((n, p)))
        for j in range(1, p if correlated else 0):  # neighbours have the correlation 0.8
            x[:, j] = 0.8 * x[:, j - 1] + 0.6 * x[:, j]
    beta = np.zeros(p)
    count = 500 if shape == "sparse" else 20
    beta[rng.choice(p, count, replace=False)] = rng.standard_normal(count)
    y = x @ beta
    y += y.std() / 3 * rng.standard_normal(n)
    if shape == "quantile":
        return Job(x, y, "quantile:0.5", np.array([0.005]), None)
    if shape == "logistic":
        y = (y > 0).astype(float)
    largest = abs(x.T @ (y - y.mean())).max() / n
    lambdas = largest * np.geomspace(1, 1e-4 if n > p else 1e-2, 100)
    if kind == "one":
        lambdas = largest * np.array([0.01 if n > p else 0.05])
    folds = rng.permutation(n) % 10 if kind == "cv" else None
    return Job(x, y, "logistic" if shape == "logistic" else "squared", lambdas, folds)


def gap(job: Job, beta: np.ndarray, lam: float) -> float:
    """The relative gap of the coefficients under their best intercept. For the quantile loss, the objective."""
    f, y = job.x @ beta, job.y
    penalty = lam * abs(beta).sum()
    if job.loss.startswith("quantile"):
        return float(abs(y - f - np.median(y - f)).mean() / 2 + penalty)
    logistic = job.loss == "logistic"
    for _ in range(20 if logistic else 0):
        f += (y - expit(f)).sum() / (expit(f) * expit(-f)).sum()
    u = y - expit(f) if logistic else y - f - (y - f).mean()
    primal = penalty + ((np.logaddexp(0, f) - y * f).mean() if logistic else u @ u / len(y) / 2)
    u = u * min(1, lam * len(y) / abs(job.x.T @ u).max())
    dual = (entr(y - u) + entr(1 - y + u)).mean() if logistic else (u @ y - u @ u / 2) / len(y)
    return float((primal - dual) / primal)


def write(job: Job, directory: Path) -> None:
    n, p = job.x.shape
    sparse = sp.issparse(job.x)
    folds = [] if job.folds is None else job.folds
    for name, values, kind in [
        ("y", job.y, float),
        ("values", job.x.data if sparse else job.x.T, float),
        ("rows", job.x.indices if sparse else [], np.int32),
        ("start", job.x.indptr if sparse else n * np.arange(p + 1), np.int32),
        ("lambdas", job.lambdas, float),
        ("folds", folds, np.int32),
    ]:
        np.ascontiguousarray(values, dtype=kind).tofile(directory / name)
    fields = {
        "Loss": job.loss,
        "Lambdas": job.lambdas.tolist(),
        "Sparse": sparse,
        "Folds": np.array(folds).tolist() or None,
    }
    (directory / "job.json").write_text(json.dumps(fields))


def ours(job: Job, directory: Path) -> tuple[float, np.ndarray]:
    command = ["go", "test", "./fit", "-run=^$", "-bench=Job", "-benchtime=3x", "-cpu=1", f"-job={directory}"]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    answer = json.loads((directory / "answer.json").read_text())
    betas = np.zeros((len(job.lambdas), job.x.shape[1]))
    for beta, result in zip(betas, answer["path"], strict=True):
        beta[result["Coefficients"]["Index"] or []] = result["Coefficients"]["Value"] or []
    return answer["seconds"], betas


def glmnet(job: Job, directory: Path, rscript: str) -> Iterator[Run]:
    def run(threshold: float) -> tuple[float, np.ndarray]:
        subprocess.run([rscript, "bench/fit.R", str(directory), str(threshold)], check=True)
        out = np.fromfile(directory / "glmnet")
        return out[0], out[1:].reshape(len(job.lambdas), -1)

    for threshold in (1e-7, 1e-11, 1e-13, 1e-15, 1e-17, 1e-19):  # its default comes first
        yield lambda threshold=threshold: run(threshold)  # type: ignore[misc]


def timed(fit: Callable[[Job, float], Any], job: Job, tolerances: list[float]) -> Iterator[Run]:
    def run(tol: float) -> tuple[float, np.ndarray]:
        start = process_time()
        betas = fit(job, tol)
        return process_time() - start, np.reshape(betas, (len(job.lambdas), -1))

    for tol in tolerances:
        yield lambda tol=tol: run(tol)  # type: ignore[misc]


def descent(job: Job, tol: float) -> Any:
    if job.loss == "logistic":
        c = 1 / (job.lambdas[0] * len(job.y))
        settings = {"l1_ratio": 1, "solver": "liblinear", "intercept_scaling": 1e3, "max_iter": 1000}
        return linear_model.LogisticRegression(C=c, tol=tol, **settings).fit(job.x, job.y).coef_
    if job.loss != "squared":
        return linear_model.QuantileRegressor(alpha=job.lambdas[0], solver="highs-ipm").fit(job.x, job.y).coef_
    if job.folds is not None:
        splits = [(job.folds != k, job.folds == k) for k in range(10)]
        linear_model.LassoCV(alphas=job.lambdas, cv=splits, tol=tol, max_iter=10**5).fit(job.x, job.y)
    if sp.issparse(job.x):
        mean = job.x.mean(axis=0)
        x, more = sp.csc_matrix(job.x), {"X_offset": mean, "X_scale": np.ones_like(mean)}
        x.indices, x.indptr = x.indices.astype(np.int32), x.indptr.astype(np.int32)
    else:
        x, more = job.x - job.x.mean(axis=0), {}
    return linear_model.lasso_path(x, job.y - job.y.mean(), alphas=job.lambdas, tol=tol, max_iter=10**5, **more)[1].T


def lars(job: Job, _: float) -> Any:
    if job.folds is not None:
        linear_model.LassoLarsCV(cv=[(job.folds != k, job.folds == k) for k in range(10)]).fit(job.x, job.y)
    x, gram = job.x - job.x.mean(axis=0), "auto" if job.x.shape[0] > job.x.shape[1] else None
    knots, _, betas = linear_model.lars_path(
        x, job.y - job.y.mean(), Gram=gram, method="lasso", alpha_min=job.lambdas[-1], max_iter=5000, copy_X=False
    )
    place = np.interp(-job.lambdas, -knots, np.arange(len(knots)))
    below, share = np.minimum(place.astype(int), len(knots) - 2), place - np.minimum(place.astype(int), len(knots) - 2)
    return (betas[:, below] * (1 - share) + betas[:, below + 1] * share).T


def compare(name: str, job: Job, directory: Path, rscript: str | None) -> None:
    def worst(betas: np.ndarray) -> float:
        # Every ninth lambda and the last, since each gap costs a pass over the data.
        return max(gap(job, beta, lam) for beta, lam in list(zip(betas, job.lambdas, strict=True))[::-9])

    write(job, directory)
    seconds, betas = ours(job, directory)
    our_gap, quantile = worst(betas), job.loss.startswith("quantile")
    peers = {"scikit-learn": timed(descent, job, [1e-6, 1e-7, 1e-8, 1e-9])}
    if job.loss == "squared" and not sp.issparse(job.x):
        peers["LARS"] = timed(lars, job, [0])
    if rscript and not quantile:
        peers["glmnet"] = glmnet(job, directory, rscript)
    line = f"{name:26} admm {seconds:.3f} s" + ("" if quantile else f" (gap {our_gap:.0e})")
    for peer, runs in peers.items():
        for attempt, run in enumerate(runs):
            theirs, betas = run()
            found = abs(worst(betas) / our_gap - 1) if quantile else worst(betas)
            if peer == "glmnet" and attempt == 0:
                line += f" | glmnet's default {theirs:.3f} s (gap {found:.0e})"
            if found <= GAP or theirs > PEER_TIME_LIMIT:
                break
        line += f" | {peer} {theirs:.3f} s (gap {found:.0e}) {theirs / seconds:.1f}x"
    print(line, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rscript", help="an Rscript that has glmnet")
    parser.add_argument("--only", default="*", help="a pattern for the jobs' names")
    parser.add_argument("--keep", type=Path, help="only write the jobs here, for go test ./fit -bench Job -job")
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    jobs = [
        "wide-one",
        "wide-path",
        "tall-path",
        "tall-cv",
        "sparse-one",
        "sparse-path",
        "logistic-one",
        "quantile-one",
    ]
    for name in fnmatch.filter(
        [f"{job}-{columns}" for job in jobs for columns in ("independent", "correlated")], args.only
    ):
        shape, kind, columns = name.split("-")
        job = generate(shape, kind, columns == "correlated")
        if args.keep:
            (args.keep / name).mkdir(parents=True, exist_ok=True)
            write(job, args.keep / name)
            continue
        with tempfile.TemporaryDirectory() as scratch:
            compare(name, job, Path(scratch), args.rscript)


if __name__ == "__main__":
    main()
