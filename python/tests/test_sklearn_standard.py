"""scikit-learn's own checks of an estimator: those of check_estimator, with none expected to fail."""

from typing import Any

from sklearn.utils.estimator_checks import parametrize_with_checks

from admm_go import Classifier, ClassifierCV, Regressor, RegressorCV

ESTIMATORS = [
    Regressor(),
    Regressor(loss="huber"),
    Regressor(loss="quantile:0.5"),
    Regressor(loss="poisson"),
    RegressorCV(),
    Classifier(),
    Classifier(loss="hinge"),
    ClassifierCV(),
]


@parametrize_with_checks(ESTIMATORS)
def test_standard(estimator: Any, check: Any) -> None:
    check(estimator)
