"""The comparisons behind the figures in the docs, by the names that run.py takes."""

from __future__ import annotations

import shlex
from dataclasses import dataclass

SOLVERS = "numpy scipy clarabel highspy osqp scs"  # peers.py imports them all
GENERATED = "generated"  # in place of a directory: the problems of families.py


@dataclass
class Comparison:
    command: list[str]  # a script of this directory, or go, with its arguments
    modules: str = ""  # the Python modules that it needs, separated by spaces
    programs: str = ""  # the programs that it needs, besides go
    directory: str = ""  # its problems, under --data; the script then takes --admm, --only, --repeat and --out
    scored: bool = False  # whether it takes --limit, and its scores make a profile
    tags: str = ""  # for building admm


def _set(script: str, directory: str, tags: str = "") -> Comparison:
    return Comparison(shlex.split(script), SOLVERS, directory=directory, scored=True, tags=tags)


def _go_benchmark(arguments: str) -> Comparison:
    # -v shows which benchmarks skip, and why.
    return Comparison(["go", "test", "-v", "-timeout=0", "-run=^$", *shlex.split(arguments)])


def _go_test(arguments: str) -> Comparison:
    return Comparison(["go", "test", "-v", "-count=1", *shlex.split(arguments)])


COMPARISONS = {
    "qp": _set("qpbench.py --peers clarabel", "maros-meszaros"),
    "qp-shuffled": _set("qpbench.py --peers clarabel --shuffle 1", "maros-meszaros"),
    "qp-tight": _set("qpbench.py --peers clarabel --tol 1e-9", "maros-meszaros"),
    "qp-admm": _set("qpbench.py --peers osqp,scs --method admm", "maros-meszaros"),
    "qp-purego": _set("qpbench.py --peers clarabel", "maros-meszaros", tags="purego"),
    "qp-threads": _set("qpbench.py --threads 2 --serial", "maros-meszaros"),
    "lp": _set("qpbench.py --peers highs", "netlib"),
    "lp-infeasible": _set("qpbench.py --peers highs", "netlib-infeasible"),
    "cones-cblib": _set("conebench.py --peers scs,clarabel", "cblib"),
    "cones-sdplib": _set("conebench.py --peers scs,clarabel", "sdplib"),
    "families": _set("qpbench.py --peers osqp,scs,clarabel", GENERATED),
    "families-threads": _set("qpbench.py --threads 2 --serial", GENERATED),
    "reading": Comparison(["reading.py"], "numpy highspy", directory="maros-meszaros"),
    "mpc": Comparison(["mpc.py"], "numpy scipy osqp"),
    "python": Comparison(["python.py"], "numpy scipy osqp admm_go"),
    "fit": Comparison(["fit.py"], "sklearn"),
    "fit-glmnet": Comparison(["fit.py", "--rscript", "Rscript"], "sklearn", "Rscript"),
    "tables": Comparison(["tables.py"], "pandas sklearn"),
    "denoise": Comparison(["denoise.py", "--repeats", "5"], "cvxpy clarabel"),
    "projection": Comparison(["projection.py"], "scipy"),
    "examples-vector": Comparison(["examples/vector.py"], "cvxpy clarabel osqp scs highspy"),
    "examples-matrix": Comparison(["examples/matrix.py"], "cvxpy scs sklearn"),
    "cluster": Comparison(["cluster.py"], "pyspark dask_glm pandas", "java time"),
    "go-factorization": _go_benchmark("./internal/ldl -bench=. -cpu=1"),
    "go-million": _go_benchmark("./qp -bench=MillionVariables -benchtime=1x"),
    "go-consensus": _go_benchmark(". -bench=Consensus"),
    "go-prox": _go_benchmark("./prox -bench=^BenchmarkStep$"),
    "go-cloth": _go_benchmark("./examples/cloth -bench=. -cpu=1"),
    "go-heat": _go_benchmark("./examples/heat -bench=Calls -benchtime=1x"),
    "go-mesh": _go_benchmark("./couple/internal/mesh -bench=. -benchtime=1x"),
    "go-coupler": _go_benchmark("./couple -bench=Round -benchtime=2x"),
    "go-participant": _go_benchmark("./couple/program -bench=Call -count=8"),
    "go-hub": _go_benchmark("./cluster -bench=Round -benchtime=10x -count=3"),
    "go-tuning": _go_test("./examples/... -run=Tuning"),
    "go-chain": _go_test("./examples/cloth -run=ChainHangs|PenaltyForm"),
    "go-rounds": _go_test("./cmd/admm -run=FewRounds"),
}
