"""Row weights for a model that may not take any."""

from gpuboruta.dataset.dataset import Dataset
from gpuboruta.table import Array, array_module


def row_weights(dataset: Dataset, takes_weights: bool, balance: bool, model: str) -> Array | None:
    """The weights to fit with. Those that the caller asked for are never dropped."""
    if takes_weights:
        if balance and dataset.target.n_classes:
            return balanced(dataset.target.values, dataset.weights)
        return dataset.weights
    if dataset.weighted_by_user:
        raise ValueError(f"{model} takes no sample_weight.")
    if balance and dataset.target.n_classes:
        raise ValueError(f"balance_classes=True needs row weights, which {model} does not take.")
    if dataset.weights is not None:
        dataset.note(f"each merged row counts once, because {model} takes no weights")
    return None


def balanced(classes: Array, weights: Array | None) -> Array:
    """Weights with a mean of 1 under which every class has the same total."""
    xp = array_module(classes)
    weights = xp.ones(len(classes)) if weights is None else weights
    weights = weights / xp.bincount(classes, weights)[classes]
    return weights / weights.mean()
