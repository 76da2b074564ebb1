"""`fit_path` as scikit-learn's estimators."""

import warnings
from dataclasses import KW_ONLY, dataclass
from numbers import Real
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, is_classifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import check_cv
from sklearn.utils import Tags, check_scalar
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from ._arguments import Floats, MatrixLike
from ._fit import Path, fit_path, predict

# The fields of these dataclasses are the estimators' parameters. Comparing and printing stay scikit-learn's.


@dataclass(eq=False, repr=False, kw_only=True)
class _Linear(BaseEstimator):
    loss: str
    l1_ratio: float = 1.0
    standardize: bool = True
    penalty_factors: ArrayLike | None = None
    feature_groups: ArrayLike | None = None
    lower: ArrayLike | None = None
    upper: ArrayLike | None = None
    tol: float = 1e-6
    max_iter: int | None = None
    time_limit: float | None = None
    threads: int | None = None

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _encode(self, y: NDArray[Any]) -> tuple[NDArray[Any], str]:
        """The target as numbers, and the loss that fits it."""
        raise NotImplementedError

    def _path(self, X: MatrixLike, y: NDArray[Any], weights: ArrayLike | None, **search: Any) -> Path:
        target, self._loss = self._encode(y)
        if weights is not None and not np.asarray(weights).any():
            raise ValueError("sample_weight is zero for every row")
        path = fit_path(
            X,
            target,
            weights,
            loss=self._loss,
            l1_ratio=self.l1_ratio,
            standardize=self.standardize,
            factors=self.penalty_factors,
            groups=self.feature_groups,
            lower=self.lower,
            upper=self.upper,
            tolerance=self.tol,
            max_iterations=self.max_iter,
            time_limit=self.time_limit,
            threads=self.threads,
            **search,
        )
        if path.status != "optimal":
            warnings.warn(f"The fit is not optimal: {path.message}", ConvergenceWarning, stacklevel=3)
        return path

    def _keep(self, path: Path, k: int) -> Self:
        outputs = path.intercepts.shape[1]
        coef, intercept = path.coefficients[:, k * outputs : (k + 1) * outputs].T.toarray(), path.intercepts[k]
        self.coef_, self.intercept_ = (coef, intercept) if is_classifier(self) else (coef[0], intercept[0])
        self.dual_gap_, self.n_iter_ = path.gaps[k], path.iterations
        return self

    def _predict(self, what: Literal["link", "values", "probabilities"], X: MatrixLike) -> Floats:
        check_is_fitted(self, "coef_")
        X = validate_data(self, X, accept_sparse="csc", dtype=np.float64, reset=False)
        return predict(what, self._loss, np.atleast_2d(self.coef_), self.intercept_, X)


@dataclass(eq=False, repr=False)
class _AtAlpha(_Linear):
    alpha: float = 0.01

    def fit(self, X: MatrixLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fits the model. A weight of 2 is the same as a repeated row."""
        X, target = validate_data(self, X, y, accept_sparse="csc", dtype=np.float64, y_numeric=not is_classifier(self))
        alpha = check_scalar(self.alpha, "alpha", Real, min_val=0)
        return self._keep(self._path(X, target, sample_weight, lambdas=[alpha]), 0)


@dataclass(eq=False, repr=False)
class _CrossValidated(_Linear):
    _: KW_ONLY
    alphas: int | ArrayLike = 100
    min_ratio: float | None = None
    cv: Any = None
    one_se: bool = False

    def fit(
        self, X: MatrixLike, y: ArrayLike, sample_weight: ArrayLike | None = None, groups: ArrayLike | None = None
    ) -> Self:
        """Fits the path, and keeps the fit that cross-validation chooses. `groups` goes to the splitter."""
        X, target = validate_data(self, X, y, accept_sparse="csc", dtype=np.float64, y_numeric=not is_classifier(self))
        self._encode(target)  # a splitter's complaint about a bad target is less clear
        splits = check_cv(self.cv, target, classifier=is_classifier(self)).split(X, target, groups)
        folds, ordered = _folds(list(splits), len(target))
        self.path_ = self._path(
            X, target, sample_weight, lambdas=self.alphas, min_ratio=self.min_ratio, folds=folds, ordered=ordered
        )
        chosen = self.path_.one_se if self.one_se else self.path_.best
        self.alphas_, self.alpha_ = self.path_.lambdas, self.path_.lambdas[chosen]
        return self._keep(self.path_, chosen)


def _folds(splits: list[Any], n: int) -> tuple[NDArray[np.int32], bool]:
    """Each row's fold, and whether the splits train on earlier folds only."""
    folds = np.zeros(n, np.int32)
    for k, (_, test) in enumerate(splits, 1):
        folds[test] = k
    ordered = not folds.all()  # then the rows that no split tests come first
    for k, (train, test) in enumerate(splits, 1):
        for rows, expected in (train, folds < k if ordered else folds != k), (test, folds == k):
            if not np.array_equal(np.sort(np.arange(n)[rows]), np.flatnonzero(expected)):
                raise ValueError(
                    "cv must test each row once and train on all the others, as KFold does, or on all the "
                    "earlier ones, as TimeSeriesSplit does; for other splits, use GridSearchCV over alpha"
                )
    return folds, ordered


@dataclass(eq=False, repr=False, kw_only=True)
class _Regression(RegressorMixin, _Linear):
    loss: str = "squared"

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.positive_only = self.loss == "poisson"
        return tags

    def _encode(self, y: NDArray[Any]) -> tuple[NDArray[Any], str]:
        if self.loss.partition(":")[0] not in ("squared", "huber", "quantile", "poisson"):
            raise ValueError(f"loss is {self.loss!r}; a regressor's is squared, huber:δ, quantile:τ or poisson")
        return y, self.loss

    def predict(self, X: MatrixLike) -> Floats:
        """Each row's value, or with the Poisson loss, its mean count."""
        return self._predict("values", X)[:, 0]


@dataclass(eq=False, repr=False, kw_only=True)
class _Classification(ClassifierMixin, _Linear):
    loss: str = "logistic"

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = self.loss != "hinge"
        return tags

    def _encode(self, y: NDArray[Any]) -> tuple[NDArray[Any], str]:
        if self.loss not in ("logistic", "hinge"):
            raise ValueError(f"loss is {self.loss!r}; a classifier's is logistic or hinge")
        check_classification_targets(y)
        self.classes_, numbered = np.unique(y, return_inverse=True)
        if len(self.classes_) == 1:
            raise ValueError("y has one class, and a classifier needs two or more")
        if len(self.classes_) > 2 and self.loss == "hinge":
            raise ValueError("Only binary classification is supported with the hinge loss")
        return numbered, self.loss if len(self.classes_) == 2 else "multinomial"

    def predict(self, X: MatrixLike) -> NDArray[Any]:
        """Each row's likeliest class."""
        numbered = self._predict("values", X)[:, 0].astype(int)
        return self.classes_[numbered]

    def decision_function(self, X: MatrixLike) -> Floats:
        """The linear prediction for each class, or with two classes, for the second alone."""
        link = self._predict("link", X)
        return link[:, 0] if link.shape[1] == 1 else link

    @available_if(lambda self: self.loss != "hinge")
    def predict_proba(self, X: MatrixLike) -> Floats:
        """Each class's probability, in the order of `classes_`."""
        return self._predict("probabilities", X)


@dataclass(eq=False, repr=False)
class Regressor(_Regression, _AtAlpha):
    """Minimizes the weighted mean loss + alpha·(l1_ratio·‖β‖₁ + (1 − l1_ratio)·‖β‖²/2), by default the lasso.

    `loss` is "squared", "huber:1.35", "quantile:0.9" or "poisson". The penalty acts on columns scaled to
    unit variance unless `standardize` is false. `coef_` is always on the data's own scale.
    """


@dataclass(eq=False, repr=False)
class RegressorCV(_Regression, _CrossValidated):
    """A `Regressor` whose alpha is the one of `alphas` with the least held-out loss."""


@dataclass(eq=False, repr=False)
class Classifier(_Classification, _AtAlpha):
    """A `Regressor` for classes. `loss` is "logistic", which is multinomial beyond two classes, or "hinge"."""


@dataclass(eq=False, repr=False)
class ClassifierCV(_Classification, _CrossValidated):
    """A `Classifier` whose alpha is the one of `alphas` with the least held-out loss."""
