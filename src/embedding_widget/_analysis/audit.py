"""Find labels that the data contradicts.

The evidence for each label is the vote of a row's neighbours, its nearness to the label's mean, and how common the
label is. A softmax weighs these, and some share of the labels is taken to be given with no regard to the row. The
weights and that share are fitted to the labels as they are. So on weak vectors, whose evidence often errs, few rows are
called doubtful. People also confuse certain labels again and again, so each pair has its own rate of mistakes.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from .._methods.dataset import Dataset
from .._methods.settings import Settings
from .._numeric.arrays import Doubles, Mask, Rows
from .._numeric.encoding import row_blocks, sample_rows
from .._numeric.matrix import MIN_ROWS
from .._numeric.work import Progress, Work
from ..errors import UserError
from .clusters import cluster_graph
from .label_means import LabelMeans

_DOUBTFUL_FROM = 0.5  # The label is then more likely wrong than right.
_LABEL = "Checking labels"
_CELLS_PER_PIECE = 1 << 19  # A cell is one label of one row.
_FITTED_ROWS = 6000
_UNHEARD = 0.003  # This is the share of the vote that a label has without a voter.
_MOST_CARELESS = 0.3
# Where classes lie far apart, a stray label fits low weights as well as it fits carelessness. So the weights have a
# normal prior around these, which takes clear evidence to be clear.
_USUAL_TRUST = np.array([1.0, 1.5, 1.5, 1.0])
_BY_CHANCE = 2.0  # Only confusions beyond this many, between the same two labels, count as a habit.
_ROUNDS = 4
_SPREAD = 1e-7  # Equal chances, such as those of copies, are parted by less than this.


class Audit(NamedTuple):
    """All fields but `order` have a value for each row. A row without a label has -1, NaN and False."""

    suggested: Rows  # The data speaks most for this label, which is often the row's own.
    disagreement: Doubles  # This is the chance that the row's label is wrong. No two rows have the same.
    confidence: Doubles  # This is the chance that the suggested label is right.
    doubtful: Mask
    order: Rows  # These are the labelled rows, most doubtful first.


def audit(dataset: Dataset, settings: Settings, labels: Rows) -> Work[Audit]:
    """`labels` are codes from 0, with -1 for none."""
    labelled = np.flatnonzero(labels >= 0)
    if len(labelled) < MIN_ROWS:
        raise UserError(f"An audit needs at least {MIN_ROWS} rows with a label, and there are {len(labelled)}.")
    # Where labels are scarce, most lists would hold no voter. A sparse graph has no farther neighbours to offer.
    if 2 * len(labelled) < len(labels) and not (dataset.matrix.is_distances and dataset.matrix.is_sparse):
        graph = yield from cluster_graph(Dataset(dataset.matrix.take(labelled)), settings)
        rows = np.arange(len(labelled))
    else:
        graph, rows = (yield from cluster_graph(dataset, settings)), labelled
    used, own, sizes = np.unique(labels[labelled], return_inverse=True, return_counts=True)
    nodes, pieces = graph.node_of_row[rows], row_blocks(len(own), len(used), _CELLS_PER_PIECE)
    # People repeat their mistakes, so two near rows may share a wrong label. Each votes only as it is itself supported.
    votes, support = _votes(graph.weights, nodes, own, np.ones(len(own))), np.empty(len(own))
    for piece in pieces:
        yield Progress(_LABEL, 0.2 * piece.start / len(own))
        places = np.arange(piece.start, piece.stop)
        support[piece] = votes(places)[places - piece.start, own[piece]]
    votes = _votes(graph.weights, nodes, own, support + _UNHEARD)
    means = yield from LabelMeans.of(graph.points, rows, own)

    def evidence(places: Rows) -> Doubles:
        others = sizes - 0.99 * (own[places, None] == np.arange(len(used)))
        return np.stack([np.log(votes(places) + _UNHEARD), *means.scores(places), np.log(others)])

    yield Progress(_LABEL, 0.2)
    fitted = sample_rows(len(own), min(_FITTED_ROWS, _CELLS_PER_PIECE // len(used)))
    trust, mistakes = _fit(evidence(fitted), fitted, own)

    suggested, (right, confidence) = np.full(len(labels), -1), np.full((2, len(labels)), np.nan)
    for piece in pieces:
        yield Progress(_LABEL, 0.2 + 0.8 * piece.start / len(own))
        places, each, at = np.arange(piece.start, piece.stop), np.arange(piece.stop - piece.start), labelled[piece]
        chances = _softmax(np.tensordot(trust, evidence(places), 1))
        best = np.where(chances[each, own[piece]] == chances.max(axis=1), own[piece], chances.argmax(axis=1))
        chances = _given_the_label(chances, own[piece], mistakes.of(places), mistakes.careless)[0]
        suggested[at], confidence[at], right[at] = used[best], chances[each, best], chances[each, own[piece]]
    order, disagreement = labelled[np.argsort(right[labelled], kind="stable")], (1 - right) * (1 - _SPREAD)
    disagreement[order] += np.linspace(_SPREAD, 0, len(order))
    return Audit(suggested, disagreement, confidence, disagreement >= _DOUBTFUL_FROM, order)


def _votes(weights: Any, nodes: Rows, labels: Rows, voices: Doubles) -> Callable[[Rows], Doubles]:
    """Return a function that gives, for some rows, each label's share of their neighbours' vote.

    A neighbour votes with its edge's weight, shared among its copies. A row's own copies have a full vote each.
    All of that is multiplied by the voter's voice.
    """
    from scipy import sparse

    shape = weights.shape[0], labels.max() + 1
    counts = sparse.csr_array((voices, (nodes, labels)), shape=shape)
    shares = sparse.csr_array((voices / np.bincount(nodes)[nodes], (nodes, labels)), shape=shape)

    def of(places: Rows) -> Doubles:
        copies = counts[nodes[places]].toarray()
        copies[np.arange(len(places)), labels[places]] -= voices[places]
        votes = (weights[nodes[places]] @ shares).toarray() + copies.clip(0)
        return np.asarray(votes / votes.sum(axis=1, keepdims=True).clip(1e-9))

    return of


def _softmax(scores: Doubles) -> Doubles:
    powers = np.exp(scores - scores.max(axis=1, keepdims=True))
    return np.asarray(powers / powers.sum(axis=1, keepdims=True))


def _given_the_label(chances: Doubles, own: Rows, mistakes: Doubles, careless: float) -> tuple[Doubles, Doubles]:
    """Return the chances of each true label once the row's own is heard, and how likely it was to get that label.

    `mistakes` is, for each row and each true label, the chance of getting the row's label by mistake.
    """
    joint, cells = chances * mistakes, (np.arange(len(own)), own)
    joint[cells] += chances[cells] * (1 - careless)
    likelihood = joint.sum(axis=1)
    return joint / likelihood[:, None], likelihood


class _Mistakes:
    """How often rows of each class get each label by mistake: carelessly, or by a habit that the fitted rows show."""

    def __init__(self, labels: Rows, fitted: Rows) -> None:
        self.careless = 0.05
        self._labels, self._fitted = labels, fitted
        # A careless label is any row's, so a rare one is not blamed for being rare.
        self.shares = np.bincount(labels) / len(labels)
        self._place_of = np.full(len(labels), -1)
        self._place_of[fitted] = np.arange(len(fitted))
        self.learn(*[np.eye(len(self.shares))[labels[fitted]]] * 2)

    def learn(self, chances: Doubles, truths: Doubles) -> None:
        """Count the confusions, from each fitted row's chances of each label before and after its own is heard."""
        own = self._labels[self._fitted]
        self._sizes, self._counts = truths.sum(axis=0) + 1, np.zeros((len(self.shares),) * 2)
        self._confused = np.vstack([truths, np.zeros(len(self.shares))])  # The last line is for the other rows.
        self._confused[np.arange(len(own)), own] = 0
        self.share = float(self._confused.sum() / len(own))
        np.add.at(self._counts, own, self._confused[:-1])
        # Classes that merely overlap are mixed up both ways, so what goes the other way is no sign of a habit.
        np.subtract.at(self._counts.T, own, chances)

    def habits(self, places: Rows) -> Doubles:
        """A row's own confusion is not counted for it, or each error of the evidence would prove itself."""
        others = self._counts[self._labels[places]] - self._confused[self._place_of[places]]
        return np.asarray((others - _BY_CHANCE).clip(0) / self._sizes)

    def of(self, places: Rows) -> Doubles:
        return self.careless * self.shares[self._labels[places], None] + self.habits(places)


def _fit(evidence: Doubles, fitted: Rows, labels: Rows) -> tuple[Doubles, _Mistakes]:
    """Return the weights of the evidence and the mistakes under which the labels are most likely."""
    from scipy.optimize import minimize

    evidence = evidence - evidence.mean(axis=2, keepdims=True)
    scales = np.array([1, *(np.std(each) or 1.0 for each in evidence[1:-1]), 1])
    evidence, own, mistakes = evidence / scales[:, None, None], labels[fitted], _Mistakes(labels, fitted)
    each, usual = np.arange(len(own)), mistakes.shares[own]

    def loss(guess: Doubles, habits: Doubles) -> tuple[float, Doubles]:
        trust, share = guess[:-1], float(np.exp(guess[-1]))
        before = _softmax(np.tensordot(trust, evidence, 1))
        after, likelihood = _given_the_label(before, own, share * usual[:, None] + habits, share)
        # The share's prior is that of one more careless label and ten more careful ones.
        prior = np.log(share) + 10 * np.log1p(-share) - np.square(trust - _USUAL_TRUST).sum() / 2
        slopes = np.append(
            np.tensordot(evidence, after - before, 2) - (trust - _USUAL_TRUST),
            share * np.sum((usual - before[each, own]) / likelihood) + 1 - 10 * share / (1 - share),
        )
        return -(np.log(likelihood).sum() + prior) / len(own), -slopes / len(own)

    bounds = [*[(0, None)] * 3, (0, 1), (np.log(1e-5), np.log(_MOST_CARELESS))]
    best = np.append(_USUAL_TRUST, np.log(mistakes.careless))
    for _ in range(_ROUNDS):
        chances = _softmax(np.tensordot(best[:-1], evidence, 1))
        mistakes.learn(chances, _given_the_label(chances, own, mistakes.of(fitted), mistakes.careless)[0])
        habits = mistakes.habits(fitted)
        best = minimize(loss, best, (habits,), jac=True, method="L-BFGS-B", bounds=bounds, options={"ftol": 1e-6}).x
        mistakes.careless = float(np.exp(best[-1]))
    # A habit too rare to be told from chance is still a mistake, so all of them set the odds of a lone one.
    mistakes.careless = max(mistakes.careless, mistakes.share)
    return best[:-1] / scales, mistakes
