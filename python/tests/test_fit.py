"""The fits, against scikit-learn's own estimators and closed forms."""

from typing import Any

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose
from sklearn import linear_model
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GroupKFold, KFold, ShuffleSplit, TimeSeriesSplit
from sklearn.svm import SVC

import admm_go

RNG = np.random.default_rng(1)
X = RNG.normal(size=(120, 6)) * (RNG.random((120, 6)) < 0.6) * [1, 2, 3, 1, 2, 3]
Y = X @ [1, -0.5, 0, 0, 0.3, 0] + 2 + RNG.normal(size=120)
WEIGHTS = RNG.uniform(0.5, 2, size=120)
TWO, THREE = np.where(Y > 2, "yes", "no"), np.array(["low", "mid", "high"])[np.digitize(Y, [1, 3])]

ALPHA = 0.05
C = 1 / (ALPHA * WEIGHTS.sum())
EXACT: dict[str, Any] = {"alpha": ALPHA, "standardize": False, "tol": 1e-10}

TWINS = [
    (admm_go.Regressor(l1_ratio=0.7, **EXACT), linear_model.ElasticNet(ALPHA, l1_ratio=0.7, tol=1e-12), Y),
    (admm_go.Regressor(loss="quantile:0.8", **EXACT), linear_model.QuantileRegressor(quantile=0.8, alpha=ALPHA), Y),
    (
        admm_go.Regressor(loss="poisson", l1_ratio=0, **EXACT),
        linear_model.PoissonRegressor(alpha=ALPHA, tol=1e-10),
        np.round(np.abs(Y)),
    ),
    (admm_go.Classifier(l1_ratio=0, **EXACT), linear_model.LogisticRegression(C=C, tol=1e-10), TWO),
    (admm_go.Classifier(l1_ratio=0, **EXACT), linear_model.LogisticRegression(C=C, tol=1e-10), THREE),
    (admm_go.Classifier(loss="hinge", l1_ratio=0, **EXACT), SVC(kernel="linear", C=C, tol=1e-9), TWO),
]


@pytest.mark.parametrize("form", [np.array, sp.csr_array])
@pytest.mark.parametrize(("ours", "theirs", "y"), TWINS)
def test_weighted_fits_match(ours: Any, theirs: Any, y: Any, form: Any) -> None:
    ours.fit(form(X), y, sample_weight=WEIGHTS)
    theirs.fit(X, y, sample_weight=WEIGHTS)
    assert_allclose(ours.coef_, theirs.coef_, atol=1e-4, strict=True)
    assert_allclose(ours.intercept_, theirs.intercept_, atol=1e-4)
    assert ours.predict(form(X)) == pytest.approx(theirs.predict(X), rel=1e-3, abs=1e-3)
    for method in "decision_function", "predict_proba":
        assert hasattr(ours, method) == hasattr(theirs, method)
        if hasattr(ours, method):
            assert_allclose(getattr(ours, method)(form(X)), getattr(theirs, method)(X), atol=1e-3)


@pytest.mark.parametrize("cv", [4, KFold(3, shuffle=True, random_state=0), TimeSeriesSplit(3), GroupKFold(4)])
def test_cross_validation_matches(cv: Any) -> None:
    groups = np.arange(120) % 8 if isinstance(cv, GroupKFold) else None
    ours = admm_go.RegressorCV(alphas=20, cv=cv, standardize=False, tol=1e-10).fit(X, Y, groups=groups)
    splits = cv if groups is None else list(cv.split(X, Y, groups))
    theirs = linear_model.LassoCV(alphas=ours.alphas_, cv=splits, tol=1e-12).fit(X, Y)
    assert ours.path_.held_out_loss is not None
    assert_allclose(2 * ours.path_.held_out_loss, theirs.mse_path_.mean(axis=1), rtol=1e-5)
    assert ours.alpha_ == theirs.alpha_
    assert_allclose(ours.coef_, theirs.coef_, atol=1e-5)
    assert ours.set_params(one_se=True).fit(X, Y, groups=groups).alpha_ > theirs.alpha_


def test_the_penalty_is_on_standardized_columns_by_default() -> None:
    theirs = linear_model.Lasso(0.2, tol=1e-12).fit(X / X.std(axis=0), Y)
    assert_allclose(admm_go.Regressor(0.2, tol=1e-10).fit(X, Y).coef_, theirs.coef_ / X.std(axis=0), atol=1e-6)


def test_limits_factors_and_groups() -> None:
    positive = linear_model.LinearRegression(positive=True).fit(X, Y)
    assert_allclose(admm_go.Regressor(0, lower=0, tol=1e-10).fit(X, Y).coef_, positive.coef_, atol=1e-5)
    assert admm_go.Regressor(upper=0.1).fit(X, Y).coef_.max() == pytest.approx(0.1)
    assert np.flatnonzero(admm_go.Regressor(99, penalty_factors=[1, 1, 0, 1, 1, 1]).fit(X, Y).coef_).tolist() == [2]
    assert admm_go.Regressor(0.3).fit(X, Y).coef_[2] == 0
    assert admm_go.Regressor(0.3, feature_groups=[0, -1, 0, -1, -1, -1]).fit(X, Y).coef_[2] != 0
    path = admm_go.fit_path(X, Y, lambdas=3, min_ratio=0.25, A=np.ones((1, 6)), row_lower=5, row_upper=5)
    assert_allclose(path.coefficients.sum(axis=0), 5, atol=1e-4)
    assert_allclose(path.lambdas / path.lambdas[0], [1, 0.5, 0.25])


def test_a_fit_that_stops_short_warns() -> None:
    with pytest.warns(ConvergenceWarning, match="iteration limit"):
        admm_go.Classifier(max_iter=1).fit(X, TWO)
    with pytest.warns(ConvergenceWarning, match="separable"):
        admm_go.Classifier(0).fit(X, X[:, 0] > 0.5)


@pytest.mark.parametrize(
    ("estimator", "words"),
    [
        (admm_go.Regressor(-1), "alpha == -1"),
        (admm_go.Regressor(l1_ratio=2), "l1_ratio is 2"),
        (admm_go.Regressor(loss="hinge"), "a regressor's"),
        (admm_go.Regressor(loss="quantile:2"), "quantile is 2"),
        (admm_go.Regressor(lower=[0, 0]), "lower has the shape"),
        (admm_go.Regressor(feature_groups=[1 << 32] * 6), "32 bits"),
        (admm_go.RegressorCV(alphas=[]), "no values"),
        (admm_go.RegressorCV(cv=ShuffleSplit(random_state=0)), "GridSearchCV"),
        (admm_go.RegressorCV(cv=TimeSeriesSplit(gap=2)), "GridSearchCV"),
    ],
)
def test_bad_parameters_are_named(estimator: Any, words: str) -> None:
    with pytest.raises(ValueError, match=words):
        estimator.fit(X, Y)
