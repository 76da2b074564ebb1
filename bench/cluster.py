"""Times `admm fit --workers` beside Spark MLlib and dask-glm's ADMM, from CSV files to a model, on one machine.

    python bench/cluster.py [--rows N] [--only spark|dask|memory]

Run it from the repository's root, on Linux, with GNU time, Java, pyspark, dask-glm, pandas and a setuptools
before 81, which dask-glm imports. The model is the logistic lasso on standardized columns. This script computes every
objective from the coefficients, and a peer is timed up to its first iterate within 1e-6 of the optimum. admm's time is
that of the whole command. A peer's leaves out its imports and its start, and Spark's is that of a second run in a warm
JVM. Nothing listens beyond loopback.
"""

from __future__ import annotations

import argparse
import contextlib
import json
import os
import resource
import secrets
import socket
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from time import perf_counter
from typing import Any

for _pool in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
    os.environ[_pool] = "1"  # the shards run in parallel

import numpy as np  # noqa: E402

COLUMNS, FILES, LAMBDA, TOLERANCE = 50, 8, 0.005, 1e-6
NAMES = [f"x{j}" for j in range(COLUMNS)]
CORES = os.cpu_count() or 1
MEMORY_CAP = 12 << 30  # of each process's writable memory
PEER_TIME_LIMIT = 30  # seconds of CPU time: dask-glm is stopped here, and its time is then a lower bound


@dataclass
class Job:
    files: list[str]
    x: np.ndarray
    y: np.ndarray

    def objective(self, intercept: float, beta: np.ndarray) -> float:
        f = self.x @ beta + intercept
        return float((np.logaddexp(0, f) - self.y * f).mean() + LAMBDA * abs(beta) @ self.x.std(axis=0))


def generate(directory: Path, rows: int) -> Job:
    """Neighbouring columns have the correlation 0.9, and their scales run from 0.03 to 30."""
    rng = np.random.default_rng(1)
    x = np.asfortranarray(rng.standard_normal((rows, COLUMNS)))
    for j in range(1, COLUMNS):
        x[:, j] = 0.9 * x[:, j - 1] + np.sqrt(0.19) * x[:, j]
    y = (x[:, ::5] @ np.resize([0.5, -0.5], COLUMNS // 5) + rng.standard_normal(rows) > 0).astype(float)
    x = (x * np.logspace(-1.5, 1.5, COLUMNS)).round(6)
    files = [str(directory / f"part{k}.csv") for k in range(FILES)]
    for file, part in zip(files, np.array_split(np.column_stack([y, x]), FILES), strict=True):
        np.savetxt(file, part, fmt="%.6f", delimiter=",", header=",".join(["y", *NAMES]), comments="")
    return Job(files, x, y)


MODEL = ["--target=y", "--loss=logistic", f"--lambda={LAMBDA}", "--json"]


Run = tuple[np.ndarray, float, int]  # the seconds by both clocks, the objective, and the steps


def clocks(*living: int) -> np.ndarray:
    """Gives the wall time, and the CPU time of this process, of its ended children and of the living processes."""
    fields = [Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split() for pid in living]
    ticks = sum(int(stat[11]) + int(stat[12]) for stat in fields)  # utime and stime
    return np.array([perf_counter(), sum(os.times()[:4]) + ticks / os.sysconf("SC_CLK_TCK")])


def ours(admm: str, job: Job) -> Run:
    start = clocks()
    printed = subprocess.check_output([admm, "fit", *job.files, f"--workers={min(CORES, FILES)}", *MODEL])
    seconds, answer = clocks() - start, json.loads(printed)
    beta = np.array([answer["coefficients"].get(name, 0) for name in NAMES])
    return seconds, job.objective(answer["intercept"], beta), answer["rounds"]


def spark(job: Job, directory: Path) -> Run:
    from pyspark.ml.classification import LogisticRegression
    from pyspark.ml.feature import VectorAssembler
    from pyspark.sql import SparkSession

    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    settings = {
        "spark.master": f"local[{CORES}]",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.host": "127.0.0.1",
        "spark.driver.memory": "4g",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.log.level": "ERROR",
        "spark.local.dir": str(directory),
        "spark.sql.warehouse.dir": str(directory / "warehouse"),
    }
    session = SparkSession.builder.config(map=settings).getOrCreate()

    def fit(iterations: int) -> Any:
        rows = session.read.csv(job.files, header=True, schema=",".join(f"{name} double" for name in ["y", *NAMES]))
        rows = VectorAssembler(inputCols=NAMES, outputCol="features").transform(rows).select("y", "features")
        session.catalog.clearCache()
        rows.cache()  # or it parses the files twice
        return LogisticRegression(labelCol="y", regParam=LAMBDA, elasticNetParam=1, maxIter=iterations, tol=0).fit(rows)

    try:
        history = np.array(fit(100).summary.objectiveHistory)
        iterations = int(np.argmax(history <= history.min() * (1 + TOLERANCE)))
        jvm = session.sparkContext._gateway.proc.pid
        start = clocks(jvm)
        model = fit(iterations)
        return clocks(jvm) - start, job.objective(model.intercept, model.coefficients.toArray()), iterations
    finally:
        session.stop()


def dask_glm(job: Job, goal: float, rho: float) -> Run:
    import dask
    import dask.array as da
    import dask.dataframe as dd
    from dask_glm.algorithms import admm
    from dask_glm.regularizers import L1
    from scipy.special import expit

    start = clocks()
    rows = dd.read_csv(job.files, blocksize=None, dtype=float).persist().to_dask_array(lengths=True)
    x, y = rows[:, 1:], rows[:, 0]
    mean, spread = dask.compute(x.mean(axis=0), x.std(axis=0))
    x = da.concatenate([(x - mean) / spread, da.ones_like(x[:, :1])], axis=1).rechunk({1: -1})
    x, y = dask.persist(x, y)
    seconds, objective, iterations = np.zeros(2), np.inf, 0

    class Watched(L1):
        """Leaves the intercept unpenalized, and evaluates each iterate with the clock stopped."""

        def proximal_operator(self, beta: np.ndarray, t: float) -> np.ndarray:
            nonlocal start, seconds, objective, iterations
            z = np.append(super().proximal_operator(beta[:-1], t), beta[-1])
            seconds, iterations = seconds + clocks() - start, iterations + 1
            objective = job.objective(z[-1] - z[:-1] @ (mean / spread), z[:-1] / spread)
            if objective <= goal or seconds[1] > PEER_TIME_LIMIT:
                raise StopIteration
            start = clocks()
            return z

    class Logistic:
        """Stands in for dask-glm's own, whose exponential overflows here and stalls the local solves."""

        @staticmethod
        def pointwise_loss(beta: np.ndarray, x: np.ndarray, y: np.ndarray) -> float:
            f = x @ beta
            return float((np.maximum(f, 0) + np.log1p(np.exp(-abs(f)))).sum() - y @ f)

        @staticmethod
        def pointwise_gradient(beta: np.ndarray, x: np.ndarray, y: np.ndarray) -> Any:
            return (expit(x @ beta) - y) @ x

    n = len(job.y)  # its loss is a sum
    with contextlib.suppress(StopIteration):
        settings = {"max_iter": 10**6, "abstol": 0, "reltol": 0, "normalize": False, "family": Logistic}
        admm(x, y, regularizer=Watched(), lamduh=LAMBDA * n, rho=rho * n / FILES, **settings)
    return seconds, objective, iterations


def peak_megabytes(process: subprocess.Popen[bytes]) -> float:
    """Reads a live process's own peak. The one that wait gives includes this script's, from before exec."""
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(status.split("VmHWM:")[1].split()[0]) / 1000


def memory(admm: str, files: list[str], directory: Path) -> tuple[float, float]:
    """Gives the peaks of the larger of two workers, and of the coordinator."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    os.environ["ADMM_TOKEN"] = secrets.token_hex(16)
    link, half = [f"--hub=nats://{address}", "--job=memory"], len(files) // 2
    with contextlib.ExitStack() as stack:

        def serve(*arguments: str) -> subprocess.Popen[bytes]:
            process = stack.enter_context(subprocess.Popen([admm, *arguments], stderr=subprocess.PIPE))
            stack.callback(process.terminate)
            assert process.stderr is not None
            process.stderr.readline()  # it says that it is ready
            return process

        serve("hub", f"--listen={address}", f"--store={tempfile.mkdtemp(dir=directory)}")
        workers = [serve("worker", *link, *part) for part in (files[:half], files[half:])]
        command = ["time", "-f", "%M", admm, "fit", *link, "--shards=2", *MODEL]
        kilobytes = subprocess.run(command, check=True, capture_output=True).stderr.split()[-1]
        return max(map(peak_megabytes, workers)), int(kilobytes) / 1000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=200_000)
    parser.add_argument("--only", choices=["spark", "dask", "memory"])
    parser.add_argument("--rho", type=float, default=0.03, help="dask-glm's penalty, for each row of a shard")
    arguments = parser.parse_args()
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
    with tempfile.TemporaryDirectory() as name:
        directory, admm = Path(name), f"{name}/admm"
        subprocess.run(["go", "build", "-o", admm, "./cmd/admm"], check=True)
        job = generate(directory, arguments.rows)
        size = sum(map(os.path.getsize, job.files)) / 1e6
        print(f"{arguments.rows} rows, {COLUMNS} columns, {FILES} files, {size:.0f} MB, {CORES} cores")
        seconds, best, rounds = sorted((ours(admm, job) for _ in range(5)), key=lambda run: run[0][0])[2]
        print(f"admm  {seconds[0]:6.2f} s {seconds[1]:6.2f} s of CPU {rounds:4} rounds  objective {best:.9f}")
        peers = {
            "spark": lambda: spark(job, directory),
            "dask": lambda: dask_glm(job, best * (1 + TOLERANCE), arguments.rho),
        }
        for peer, run in peers.items():
            if arguments.only in (None, peer):
                took, objective, steps = run()
                comparison = f"{objective / best - 1:+.1e} from admm's  {(took / seconds).round(1)} times as long"
                print(
                    f"{peer:5} {took[0]:6.2f} s {took[1]:6.2f} s of CPU {steps:4} steps   objective {comparison}",
                    flush=True,
                )
        for count in (2, FILES) if arguments.only in (None, "memory") else ():
            worker, coordinator = memory(admm, job.files[:count], directory)
            rows = arguments.rows * count // FILES // 2
            print(f"two shards of {rows} rows: a worker peaks at {worker:.0f} MB, the coordinator at {coordinator:.0f}")


if __name__ == "__main__":
    main()
