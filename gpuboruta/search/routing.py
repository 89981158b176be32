"""Who gets the vectors that come with a table: the search itself, its splitter, its model and its scorer."""

from inspect import signature
from typing import Any, NamedTuple

from sklearn import get_config
from sklearn.metrics import check_scoring
from sklearn.utils.metadata_routing import MetadataRouter, MethodMapping, process_routing

from gpuboruta.engines.models import weight_argument


class Routed(NamedTuple):
    """Keyword arguments."""

    split: dict[str, Any]
    fit: dict[str, Any]
    score: dict[str, Any]


def router_of(search: Any, own_request: Any) -> MetadataRouter:
    router, parts = MetadataRouter(owner=type(search).__name__), {}
    if hasattr(search.cv, "split"):
        parts["split"] = search.cv
    if search.estimator is not None:
        parts |= dict(fit=search.estimator, score=check_scoring(search.estimator, search.scoring))
    for method, part in parts.items():
        # A pipeline calls fit_transform, which scikit-learn 1.6 does not trace back to fit.
        mapping = MethodMapping().add(caller="fit", callee=method).add(caller="fit_transform", callee=method)
        router.add(**{method: part}, method_mapping=mapping)
    # What a part asks for needs no second request from the search.
    unset = [name for name, request in own_request.fit.requests.items() if request is None]
    for name in router.consumes("fit", unset):
        own_request.fit.add_request(param=name, alias=True)
    return router.add_self_request(own_request)


def route(search: Any, sample_weight: Any, groups: Any, others: dict[str, Any]) -> Routed:
    """By scikit-learn's requests where its routing is on. Otherwise each vector goes wherever it can."""
    if get_config()["enable_metadata_routing"]:
        named = dict(sample_weight=sample_weight, groups=groups)
        given = {name: vector for name, vector in named.items() if vector is not None}
        routed = process_routing(search, "fit", **given, **others)
        return Routed(*(dict(routed[part][part]) if _has(routed, part) else {} for part in Routed._fields))
    if others:
        raise TypeError(
            f"fit takes {sorted(others)} only with sklearn.set_config(enable_metadata_routing=True)."
        )
    if sample_weight is None or search.estimator is None:
        return Routed({}, {}, {})
    if not (argument := weight_argument(search.estimator)):
        raise ValueError(f"{type(search.estimator).__name__} takes no sample_weight.")
    if callable(search.scoring) and not {"sample_weight", "kwargs"} & set(
        signature(search.scoring).parameters
    ):
        raise ValueError("The scoring function takes no sample_weight. Give it an argument of that name.")
    return Routed({}, {argument: sample_weight}, {"sample_weight": sample_weight})


def _has(routed: Any, part: str) -> bool:
    """With nothing to route, scikit-learn returns a stand-in that is no mapping."""
    return isinstance(routed, dict) and part in routed
