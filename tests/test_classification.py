from sklearn.datasets import load_digits, load_wine
from sklearn.utils.estimator_checks import check_estimator

from deap_gnp.classification import GNPClassifier


def test_the_classifier_conforms_and_ignores_row_order():
    check_estimator(GNPClassifier(n_networks=3, max_evaluations=2_400), on_skip=None)
    X, y = load_wine(return_X_y=True)
    first, second = (GNPClassifier(5, 10_000, 0).fit(X[::step], y[::step]) for step in (1, -1))
    assert first.predict(X).tolist() == second.predict(X[::-1])[::-1].tolist()
    assert first.score(X, y) > 0.9
    assert "class = 2" in first.rules()


def test_many_classes_are_told_apart_in_pairs():
    X, y = load_digits(n_class=6, return_X_y=True)
    classifier = GNPClassifier(n_networks=20, max_evaluations=12_000, random_state=0).fit(X[::2], y[::2])
    assert len(classifier.networks_) == 3 * 15
    assert classifier.score(X[1::2], y[1::2]) > 0.8
