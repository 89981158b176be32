"""Row weights for a model that may not take any."""

from gpuboruta.dataset.dataset import Dataset
from gpuboruta.table import Array, ClassTarget, array_module


def row_weights(dataset: Dataset, takes_weights: bool, balance: bool, model: str) -> Array | None:
    """The weights to fit with. Those that the caller asked for are never dropped."""
    balance = balance and isinstance(dataset.target, ClassTarget)
    if takes_weights:
        return balanced(dataset.target.values, dataset.weights) if balance else dataset.weights
    if dataset.weighted_by_user:
        raise ValueError(f"{model} takes no sample_weight.")
    if balance:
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
