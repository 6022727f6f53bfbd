"""A scikit-learn classifier whose model is a committee of networks."""

from typing import Any, NamedTuple, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from deap_gnp.engine.genes import Record
from deap_gnp.engine.world import DONE, RESTART, section
from deap_gnp.environments.compiled import CompiledEnvironment
from deap_gnp.evolution.search import evolve
from deap_gnp.formats.text import to_text
from deap_gnp.network import Network
from deap_gnp.nodes import Function, NodeSet, Wording
from deap_gnp.operators.growth import trim
from deap_gnp.support import checks
from deap_gnp.support.quantiles import Quantiles

_NO_ANSWER = -1
_MAX_ROWS = 2_000  # for each network


class _Rows(NamedTuple):
    """A time step is a row, and each begins at the start node, so that no row can affect another."""

    levels: np.ndarray
    labels: np.ndarray

    def advance(self, state: Record) -> int:
        state.output = _NO_ANSWER
        return DONE if state.step == len(self.labels) else RESTART

    def judge(self, state: Record, gene: Record) -> int:
        return section(gene, self.levels[state.step, gene.function])

    def act(self, state: Record, gene: Record) -> None:
        state.output = gene.function
        state.score += gene.function == self.labels[state.step]


class GNPClassifier(ClassifierMixin, BaseEstimator):
    """Each network leads a row through cuts on its features to a class, and they vote.

    Args:
        n_networks: Each is evolved on its own four fifths of the rows, or 2,000 of them.
        max_evaluations: For all networks together.
    """

    def __init__(
        self, n_networks: int = 21, max_evaluations: int = 63_000, random_state: Any = None, n_jobs: int | None = None
    ) -> None:
        self.n_networks, self.max_evaluations = n_networks, max_evaluations
        self.random_state, self.n_jobs = random_state, n_jobs

    def fit(self, X: Any, y: Any) -> Self:
        X, y = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(y)
        checks.whole("max_evaluations", self.max_evaluations, 8 * checks.whole("n_networks", self.n_networks, 1))
        self.classes_, labels = np.unique(y, return_inverse=True)
        self.class_prior_ = np.bincount(labels) / len(labels)
        self.quantiles_ = [Quantiles.of(column) for column in X.T]
        order, rng = np.lexsort([labels, *X.T]), check_random_state(self.random_state)  # so row order cannot matter
        self.networks_ = []
        for _ in range(self.n_networks):
            rows = rng.choice(order, min(len(X) - len(X) // 5, _MAX_ROWS), replace=False)
            self.networks_.append(self._evolve(X[rows], labels[rows], rng.randint(2**31 - 1)))
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return the share of the votes for each class. The classes' frequencies break ties."""
        check_is_fitted(self)
        X = validate_data(self, X, dtype=np.float64, reset=False)
        genes = [network.genes for network in self.networks_]
        answers = self._environment(X, np.zeros(len(X), int)).run(genes, n_outputs=len(X)).outputs
        votes = np.transpose([(answers == label).sum(axis=0) for label in range(len(self.classes_))])
        votes = votes + self.class_prior_ / 2
        return votes / votes.sum(axis=1, keepdims=True)

    def predict(self, X: Any) -> np.ndarray:
        winners = self.predict_proba(X).argmax(axis=1)
        return self.classes_[winners]

    def rules(self) -> str:
        """Return each network in words."""
        check_is_fitted(self)
        wording = _Values(dict(zip(self._feature_names(), self.quantiles_, strict=True)))
        return "\n\n".join(to_text(network, wording, repeats=False) for network in self.networks_)

    def _evolve(self, X: np.ndarray, labels: np.ndarray, seed: int) -> Network:
        parsimony, smallest = 0.5 * max(1, len(X) / 400), 2 * len(set(labels)) - 1
        best = evolve(
            self._environment(X, labels),
            max_evaluations=self.max_evaluations // self.n_networks,
            target=len(X) - parsimony * smallest,
            parsimony=parsimony,
            seed=seed,
            n_jobs=self.n_jobs,
        ).best
        trim(best)
        return Network(best)

    def _environment(self, X: np.ndarray, labels: np.ndarray) -> CompiledEnvironment:
        nodeset = NodeSet(time_limit=12)
        for name in self._feature_names():
            nodeset.add_judgment(name, 2, cuts=(0, 1))
        for label in self.classes_:
            nodeset.add_action(f"class = {label}")
        levels = np.column_stack(
            [quantiles.level(column) for quantiles, column in zip(self.quantiles_, X.T, strict=True)]
        )
        return CompiledEnvironment(nodeset, _Rows(levels, labels))

    def _feature_names(self) -> list[str]:
        return list(getattr(self, "feature_names_in_", [f"x{i}" for i in range(self.n_features_in_)]))


class _Values(Wording):
    def __init__(self, quantiles: dict[str, Quantiles]) -> None:
        self.quantiles = quantiles

    def cut(self, function: Function, cut: float) -> str:
        return f"{self.quantiles[function.name].value(cut):.4g}"
