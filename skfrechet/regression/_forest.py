"""Random forests whose leaves give the weights of a Fréchet mean."""

from collections.abc import Iterator
from numbers import Integral
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.utils import check_random_state
from sklearn.utils.parallel import Parallel, delayed

from .._utils.blocks import BLAS_ENTRIES, row_blocks
from .._utils.typing import Array
from .._utils.validation import check_option, check_positive
from ..metrics import frechet_r2_score
from ..target import MetricTarget
from ..target._averaging import Averager
from ..target._scaling import stand_in_features
from ._base import FrechetRegressor
from ._ordering import rank_rows

_GRID = 2.0**-20


class FrechetForest(FrechetRegressor):
    """A random forest of objects.

    scikit-learn's trees are grown on ten principal components of the space's
    features, or on ten scaling scores. The prediction is the Fréchet mean in which
    a training row weighs its share of the new point's leaf, averaged over trees.

    Rows are counted by their weights throughout, so a weight of 2 gives the same
    forest as a repeated row. Scale weights that are not counts to average 1.

    Parameters
    ----------
    n_estimators : int, default=100
        The number of trees.
    max_depth : int, optional
    min_samples_leaf : int or float, default=5
        The fewest draws in a leaf, or their share of all draws.
    max_features : int, float, {"sqrt", "log2"} or None, default=1.0
        The predictors tried at each split, as in
        :class:`~sklearn.ensemble.RandomForestRegressor`.
    max_leaf_nodes : int, optional
    bootstrap : bool, default=True
        Whether each tree is grown on rows drawn with replacement.
    max_samples : int or float, optional
        The number of draws for each tree, or its ratio to the number of rows.
    oob_score : bool, default=False
        Whether to predict each row from the trees that did not draw it.
    n_jobs : int, optional
        The number of threads that grow trees.
    random_state : int or RandomState, optional

    Attributes
    ----------
    estimators_ : list of DecisionTreeRegressor
        The trees. They split on the ranks of each predictor.
    feature_importances_ : ndarray of shape (p,)
        Each predictor's share of the variance that the splits remove.
    oob_score_ : float
        The out-of-bag Fréchet R², over the rows that some tree did not draw.

    Examples
    --------
    >>> from skfrechet.datasets import make_poisson_samples
    >>> X, y, _ = make_poisson_samples(200, 3, random_state=0)
    >>> forest = FrechetForest(30, oob_score=True, random_state=0).fit(X, y)
    >>> forest.oob_score_ > 0.5
    True
    """

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        max_depth: int | None = None,
        min_samples_leaf: float = 5,
        max_features: Any = 1.0,
        max_leaf_nodes: int | None = None,
        bootstrap: bool = True,
        max_samples: float | None = None,
        oob_score: bool = False,
        n_jobs: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.max_depth = max_depth
        self.min_samples_leaf = min_samples_leaf
        self.max_features = max_features
        self.max_leaf_nodes = max_leaf_nodes
        self.bootstrap = bootstrap
        self.max_samples = max_samples
        self.oob_score = oob_score
        self.n_jobs = n_jobs
        self.random_state = random_state

    def _fit(self, X: Array, y: MetricTarget, weights: Array) -> None:
        self._check_parameters()
        _, first, copies = np.unique(
            rank_rows(X, y), return_index=True, return_inverse=True
        )
        X, y, weights = X[first], y[first], np.bincount(copies, weights)
        self._levels = [np.unique(column) for column in X.T]
        ranks, scores = self._ranks(X), _split_scores(y, weights)
        self._seed = check_random_state(self.random_state).randint(2**31 - 1)
        grown = Parallel(n_jobs=self.n_jobs, require="sharedmem")(
            delayed(self._grow)(number, ranks, scores, weights)
            for number in range(self.n_estimators)
        )
        self.estimators_, shares = map(list, zip(*grown))
        self._shares = sparse.vstack(shares, format="csr")
        self.__dict__.pop("oob_score_", None)
        if self.oob_score:
            self.oob_score_ = self._out_of_bag_score(ranks, y, weights, shares)
        if self._shares.shape[0] <= len(y):  # Few nodes: average each leaf once.
            self._averager, self._shares = Averager(y, self._shares), None
        else:
            self._averager = Averager(y)
        gains = sum(tree.feature_importances_ for tree in self.estimators_)
        self.feature_importances_ = gains / (np.sum(gains) or 1)

    def _check_parameters(self) -> None:
        check_positive("n_estimators", self.n_estimators, integer=True)
        check_option("bootstrap", self.bootstrap, [True, False])
        check_option("oob_score", self.oob_score, [True, False])
        if not self.bootstrap and (self.oob_score or self.max_samples is not None):
            raise ValueError("oob_score and max_samples need bootstrap=True.")

    def _grow(
        self, number: int, ranks: Array, scores: Array, weights: Array
    ) -> tuple[Any, Any]:
        """Return one tree, and each row's share of each of its nodes that is a leaf."""
        from sklearn.tree import DecisionTreeRegressor  # Half of our import time.

        rng, counts = np.random.default_rng([self._seed, number]), weights
        if self.bootstrap:
            size = 1.0 if self.max_samples is None else self.max_samples
            n_draws = _count("max_samples", size, weights.sum())
            # Rounding must not decide on which side of 1/2 a probability falls.
            chances = np.round(weights / weights.sum() * 2.0**40)
            counts = rng.multinomial(n_draws, chances / chances.sum()).astype(float)
        leaf = _count("min_samples_leaf", self.min_samples_leaf, counts.sum())
        tree = DecisionTreeRegressor(
            max_depth=self.max_depth,
            min_weight_fraction_leaf=min(0.5, (leaf - 1e-3) / counts.sum()),
            max_features=self.max_features,
            max_leaf_nodes=self.max_leaf_nodes,
            random_state=int(rng.integers(2**31 - 1)),
        )
        drawn = np.flatnonzero(counts)
        ranks, counts = ranks[drawn], counts[drawn]
        tree.fit(ranks, scores[drawn], counts, check_input=False)
        leaves = tree.apply(ranks, check_input=False)
        shares = counts / np.bincount(leaves, counts)[leaves]
        shape = (tree.tree_.node_count, len(weights))
        return tree, sparse.csr_array((shares, (leaves, drawn)), shape=shape)

    def _ranks(self, X: Array) -> Array:
        """Rank each predictor, which frees the trees' float32 of units and outliers."""
        columns = zip(X.T, self._levels)
        ranks = [np.interp(x, levels, np.arange(len(levels))) for x, levels in columns]
        return np.column_stack(ranks).astype(np.float32)

    def _weights(self, X: Array) -> Iterator[Any]:
        return self._leaf_weights(self._ranks(X))

    def _leaf_weights(self, ranks: Array, voting: Array | None = None) -> Iterator[Any]:
        """Yield sparse weights; `voting`, (k, n_trees), says whose leaves count."""
        trees = self.estimators_
        starts = np.cumsum([0] + [tree.tree_.node_count for tree in trees])
        largest = 1 if self._shares is None else np.diff(self._shares.indptr).max()
        for rows in row_blocks(len(ranks), len(trees) * int(largest), 2 * BLAS_ENTRIES):
            leaves = starts[:-1] + np.column_stack(
                [tree.apply(ranks[rows], check_input=False) for tree in trees]
            )
            votes = np.ones(leaves.shape) if voting is None else voting[rows]
            members = sparse.csr_array(
                (
                    (votes / votes.sum(axis=1, keepdims=True)).ravel(),
                    leaves.ravel(),
                    np.arange(len(leaves) + 1) * len(trees),
                ),
                shape=(len(leaves), starts[-1]),
            )
            yield members if self._shares is None else members @ self._shares

    def _out_of_bag_score(
        self, ranks: Array, y: MetricTarget, weights: Array, shares: list[Any]
    ) -> float:
        absent = np.column_stack([share.sum(axis=0) == 0 for share in shares])
        scored = absent.any(axis=1)
        if scored.sum() < 2:
            raise ValueError(
                f"Of n_samples = {len(y)} distinct rows, fewer than two are out of "
                "bag. Add trees, lower max_samples, or scale sample_weight to "
                "average 1."
            )
        blocks = self._leaf_weights(ranks[scored], absent[scored])
        predicted = MetricTarget._view(*Averager(y)(blocks))
        return frechet_r2_score(y[scored], predicted, sample_weight=weights[scored])

    def _held_clone(self) -> Self:
        return super()._held_clone().set_params(oob_score=False)


def _split_scores(y: MetricTarget, weights: Array) -> Array:
    """Return the columns that the trees fit, of total variance 1.

    They lie on a binary grid. Their sums are then exact, so rounding, which changes
    with the units of `y`, does not choose among splits that are equally good.
    """
    scores = stand_in_features(y, weights)
    spread = np.sqrt(np.average(scores**2, axis=0, weights=weights).sum()) or 1.0
    return np.round(scores / (spread * _GRID)) * _GRID


def _count(name: str, size: float, total: float) -> int:
    """Read a number of rows that is given as an integer or as a share of `total`."""
    check_positive(name, size)
    if isinstance(size, Integral):
        return int(size)
    if size > 1:
        raise ValueError(f"{name} must be an integer or a share up to 1, got {size!r}.")
    return max(1, round(size * total))
