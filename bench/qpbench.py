"""Runs `admm solve` and its peers side by side on a directory of QPs or LPs, and checks every answer.

    qpbench.py DATA/maros-meszaros --admm ./admm --peers clarabel
    qpbench.py DATA/maros-meszaros --admm ./admm --method admm --peers osqp,scs
    qpbench.py DATA/netlib --admm ./admm --peers highs --shuffle 1

A problem counts as solved when the status matches reference.csv and, for `optimal`, the objective is
within 100 tol of it. The product must also meet the termination criteria in docs/qp.md, certificates included, as
recomputed here from the file. A status that the reference or that check contradicts is `wrong`.
Time is set-up plus solve on one thread, the best of --repeat runs.
"""

from __future__ import annotations

import scoring  # isort: skip

import tempfile
from functools import partial
from pathlib import Path

import qpfile
from peers import PEERS
from qpfile import QP
from scoring import Answer, Reference, Scores


def find_contradiction(qp: QP, reference: Reference, tol: float, answer: Answer) -> str:
    if answer.status != reference["status"]:
        return f"says {answer.status}"
    if answer.status != "optimal":
        return ""
    best = float(reference["objective"])
    objective_error = abs(qp.sense * qp.objective(answer.x) - best) / (1 + abs(best))
    if not objective_error <= max(100 * tol, 2e-7):
        return f"objective off by {objective_error:.0e}"
    return "violates constraints" if qpfile.normwise_violation(qp, answer.x) > 10 * tol else ""


def find_violated_criterion(qp: QP, reference: Reference, tol: float, answer: Answer) -> str:
    if message := find_contradiction(qp, reference, tol, answer):
        return message
    if answer.status == "optimal":
        value = qp.sense * qp.objective(answer.x)
        if not abs(answer.objective - value) <= tol * (1 + abs(value)):
            return "the objective is not that of x"
        error = qpfile.compute_optimality_error(qp, answer.x, answer.y)
        return "" if error <= 1.01 * tol else f"error {error:.1e} above tol"
    if answer.status == "infeasible":
        crossed = (qp.lower > qp.upper).any() or (qp.lb > qp.ub).any()
        return "" if crossed or qpfile.proves_infeasible(qp, answer.y) else "bad certificate"
    return "" if qpfile.proves_unbounded(qp, answer.x) else "bad certificate"


def shuffled_copy(qp: QP, reference: Reference, seed: int, scratch: Path) -> tuple[Path, QP, Reference]:
    path = scratch / "problem.qps"
    qpfile.write(qpfile.shuffled(qp, seed), path)
    minimized = {"objective": repr(qp.sense * float(reference["objective"]))} if reference["objective"] else {}
    return path, qpfile.read(path), reference | minimized


def main() -> None:
    parser = scoring.common_options(__doc__, list(PEERS))
    parser.add_argument("--shuffle", type=int, metavar="SEED", help="reorder rows and columns first")
    args = parser.parse_args()
    scoring.cap_memory()
    scores: Scores = {}
    for reference in scoring.references(args):
        name, path = reference["name"], args.directory / reference["file"]
        qp = qpfile.read(path)
        with tempfile.TemporaryDirectory() as scratch:
            if args.shuffle is not None:
                path, qp, reference = shuffled_copy(qp, reference, args.shuffle, Path(scratch))
            runs = scoring.product_runs(args, path)
            runs |= {peer: partial(PEERS[peer], qp, args.tol, args.limit) for peer in args.peers}
            for solver, run in runs.items():
                check = partial(
                    find_contradiction if solver in PEERS else find_violated_criterion, qp, reference, args.tol
                )
                scores.setdefault(solver, {})[name] = scoring.score(run, check, args)
        scoring.print_row(name, scores)

    scoring.report(scores, args)


if __name__ == "__main__":
    main()
