"""A scikit-learn classifier whose model is a committee of networks."""

import math
from collections.abc import Iterable
from itertools import combinations
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from deap_gnp.engine.genes import JUDGMENT, PROCESSING, Record
from deap_gnp.engine.world import DONE, RESTART, section
from deap_gnp.environments.compiled import CompiledEnvironment
from deap_gnp.evolution.climbing import N_STARTS
from deap_gnp.evolution.search import evolve
from deap_gnp.formats.text import to_text
from deap_gnp.network import Network
from deap_gnp.nodes import Function, NodeSet, Wording
from deap_gnp.operators.growth import trim
from deap_gnp.support import checks
from deap_gnp.support.quantiles import Quantiles

_NO_ANSWER = -1
_TIME_LIMIT = 12  # so a row is asked at most 11 questions before its answer
_MAX_SEED = 2**31 - 1

# Each network is evolved on a sample of its own, so that the networks make different mistakes.
_LEAVE_OUT_ONE_IN = 3
_MAX_ROWS = 2_000

# A node must repay its place by getting more rows right: this many, and in proportion in a larger sample.
_ROWS_PER_NODE = 0.4
_SMALL_SAMPLE = 400

# A small network cannot tell many classes apart, so each decides between two, if the budget allows so much for each.
_LEAST_EVALUATIONS_PER_PAIR = 50
_NETWORKS_PER_PAIR = 3  # the fewest that can outvote a mistake

# Among many features a short search would seldom meet the telling ones, so a network is offered only so many.
_MAX_FEATURES = 12
_LEAST_SPREAD = 1e-6

_PRIOR_VOTES = 0.5  # shared out by the classes' frequencies: under one vote, so that it only breaks ties


class _Rows(NamedTuple):
    """A time step is a row, and each begins at the start node, so that no row can affect another."""

    levels: np.ndarray  # rows x features, each as its quantile from 0 to 1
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
    """A scikit-learn classifier: each network leads a row through cuts on its features to a class, and they vote.

    Args:
        n_networks: How many vote. Each is evolved on its own two thirds of the rows, or 2,000 of them.
            Each decides between two classes, so the number is raised until every pair has equally many.
        max_evaluations: The budget of all networks together.
        random_state: A seed or a generator, which makes `fit` repeatable.
        n_jobs: Threads; by default, one for each core.

    Attributes:
        classes_: The labels that `fit` saw, sorted.
        class_prior_: The share of the rows in each class.
        networks_: The networks that vote.
        quantiles_: Each feature's distribution, on which the cuts lie.

    Example:
        >>> from deap_gnp.classification import GNPClassifier
        >>> X = [[x] for x in range(20)]
        >>> y = ["low"] * 10 + ["high"] * 10
        >>> classifier = GNPClassifier(n_networks=3, max_evaluations=3_000, random_state=0).fit(X, y)
        >>> classifier.predict([[2], [17]]).tolist()
        ['low', 'high']
    """

    def __init__(
        self,
        n_networks: int = 21,
        max_evaluations: int = 63_000,
        random_state: int | np.random.RandomState | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_networks = n_networks
        self.max_evaluations = max_evaluations
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Evolve the networks.

        Args:
            X: Rows x features, all finite numbers.
            y: The class of each row.

        Returns:
            This classifier.

        Raises:
            ValueError: If the data are not of that form, or the budget is under 8 evaluations for each network.
        """
        features, targets = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(targets)
        checks.whole("n_networks", self.n_networks, 1)
        checks.whole("max_evaluations", self.max_evaluations, N_STARTS * self.n_networks)
        self.classes_, labels = np.unique(targets, return_inverse=True)
        self.class_prior_ = np.bincount(labels) / len(labels)
        self.quantiles_ = [Quantiles.of(column) for column in features.T]

        sorted_rows = np.lexsort([labels, *features.T])  # so that the order in which they came cannot matter
        rng = check_random_state(self.random_state)
        levels = self._levels(features)
        contests = self._contests()
        budget = self.max_evaluations // len(contests)
        self.networks_ = []
        for classes in contests:
            rows = sorted_rows[np.isin(labels[sorted_rows], classes)]
            rows = rng.choice(rows, min(len(rows) - len(rows) // _LEAVE_OUT_ONE_IN, _MAX_ROWS), replace=False)
            self.networks_.append(self._evolve(levels[rows], labels[rows], classes, budget, rng.randint(_MAX_SEED)))
        return self

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """Count the networks' votes. The classes' frequencies break ties.

        Args:
            X: Rows x features, as given to `fit`.

        Returns:
            Rows x classes: the share of the votes for each of `classes_`.

        Raises:
            NotFittedError: Before `fit`.
            ValueError: If the features are not those of `fit`, or not finite.
        """
        check_is_fitted(self)
        features = validate_data(self, X, dtype=np.float64, reset=False)
        unknown_labels = np.zeros(len(features), int)
        genes = [network.genes for network in self.networks_]
        rows = _Rows(self._levels(features), unknown_labels)
        environment = CompiledEnvironment(self._whole_nodeset(), rows)
        answers = environment.run(genes, n_outputs=len(features)).outputs
        votes = np.transpose([(answers == label).sum(axis=0) for label in range(len(self.classes_))])
        votes = votes + _PRIOR_VOTES * self.class_prior_
        return votes / votes.sum(axis=1, keepdims=True)

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Classify rows by the networks' vote.

        Args:
            X: Rows x features, as given to `fit`.

        Returns:
            The class with the most votes, for each row.

        Raises:
            NotFittedError: Before `fit`.
            ValueError: If the features are not those of `fit`, or not finite.
        """
        winners = self.predict_proba(X).argmax(axis=1)
        return self.classes_[winners]

    def rules(self) -> str:
        """Describe the networks, with cuts in the features' own units.

        Returns:
            A paragraph for each network.

        Raises:
            NotFittedError: Before `fit`.
        """
        check_is_fitted(self)
        wording = _Values(dict(zip(self._feature_names(), self.quantiles_, strict=True)))
        return "\n\n".join(to_text(network, wording, repeats=False) for network in self.networks_)

    def _contests(self) -> list[tuple[int, ...]]:
        """Return the numbers of the classes that each network is to tell apart."""
        classes = range(len(self.classes_))
        n_pairs = math.comb(len(classes), 2)
        if n_pairs > 1:
            n_rounds = max(math.ceil(self.n_networks / n_pairs), min(self.n_networks, _NETWORKS_PER_PAIR))
            n_rounds = min(n_rounds, self.max_evaluations // (_LEAST_EVALUATIONS_PER_PAIR * n_pairs))
            if n_rounds * n_pairs >= self.n_networks:
                return [*combinations(classes, 2)] * n_rounds
        return [tuple(classes)] * self.n_networks

    def _evolve(
        self, levels: np.ndarray, labels: np.ndarray, classes: tuple[int, ...], budget: int, seed: int
    ) -> Network:
        features = _draw_features(levels, labels, np.random.default_rng(seed))
        rows = _Rows(np.ascontiguousarray(levels[:, features]), np.searchsorted(classes, labels))
        parsimony = _ROWS_PER_NODE * max(1, len(labels) / _SMALL_SAMPLE)
        fewest_nodes = 2 * len(set(labels)) - 1  # an action for each class, and the questions that tell them apart
        best = evolve(
            CompiledEnvironment(self._nodeset(features, classes), rows),
            max_evaluations=budget,
            target=len(labels) - parsimony * fewest_nodes,
            parsimony=parsimony,
            seed=seed,
            n_jobs=self.n_jobs,
        ).best
        trim(best)
        # In order to vote, it must number its functions among all the features and classes.
        genes = best.genes
        for kind, numbers in (JUDGMENT, features), (PROCESSING, classes):
            is_of_kind = genes["kind"] == kind
            genes["function"][is_of_kind] = np.take(numbers, genes["function"][is_of_kind])
        return Network.from_genes(genes, self._whole_nodeset().vocabulary, best.seed)

    def _whole_nodeset(self) -> NodeSet:
        return self._nodeset(range(self.n_features_in_), range(len(self.classes_)))

    def _nodeset(self, features: Iterable[int], classes: Iterable[int]) -> NodeSet:
        nodeset = NodeSet(time_limit=_TIME_LIMIT)
        names = self._feature_names()
        for number in features:
            nodeset.add_judgment(names[number], 2, cuts=(0, 1))
        for number in classes:
            nodeset.add_action(f"class = {self.classes_[number]}")
        return nodeset

    def _levels(self, X: np.ndarray) -> np.ndarray:
        columns = zip(self.quantiles_, X.T, strict=True)
        return np.column_stack([quantiles.level(column) for quantiles, column in columns])

    def _feature_names(self) -> list[str]:
        return list(getattr(self, "feature_names_in_", [f"x{i}" for i in range(self.n_features_in_)]))


def _draw_features(levels: np.ndarray, labels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return the numbers of a network's features. Each is drawn by how far apart it puts the classes' means."""
    n_features = levels.shape[1]
    if n_features <= _MAX_FEATURES:
        return np.arange(n_features)
    means = [levels[labels == label].mean(axis=0) for label in np.unique(labels)]
    spreads = np.var(means, axis=0) + _LEAST_SPREAD
    return np.sort(rng.choice(n_features, _MAX_FEATURES, replace=False, p=spreads / spreads.sum()))


class _Values(Wording):
    """Shows a cut, which is a quantile, as a value of its feature."""

    def __init__(self, quantiles: dict[str, Quantiles]) -> None:
        self.quantiles = quantiles

    def cut(self, function: Function, cut: float) -> str:
        return f"{self.quantiles[function.name].value(cut):.4g}"
