"""Convex quadratic and conic programs, and sparse linear models.

`solve` and `Solver` take numpy and scipy data, and `CVXPY` is a solver for CVXPY. `Regressor`,
`Classifier` and their cross-validated forms follow scikit-learn, and `fit_path` is what they call.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from ._fit import Path, fit_path
from ._library import Cancellation, Status
from ._solve import Cone, Result, Solver, solve

if TYPE_CHECKING:
    from ._cvxpy import CVXPY as CVXPY
    from ._sklearn import Classifier as Classifier
    from ._sklearn import ClassifierCV as ClassifierCV
    from ._sklearn import Regressor as Regressor
    from ._sklearn import RegressorCV as RegressorCV

__all__ = ["Cancellation", "Cone", "Path", "Result", "Solver", "Status", "fit_path", "solve"]

# These import CVXPY or scikit-learn, which are optional and slow to load.
_ON_DEMAND = {"CVXPY": "._cvxpy"} | dict.fromkeys(
    ["Classifier", "ClassifierCV", "Regressor", "RegressorCV"], "._sklearn"
)


def __getattr__(name: str) -> Any:
    if name not in _ON_DEMAND:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_ON_DEMAND[name], __name__), name)


def __dir__() -> list[str]:
    return [*globals(), *_ON_DEMAND]
