"""Hand weights and groups to an estimator, however deep it holds its regressor."""

from typing import Any

from sklearn import get_config
from sklearn.pipeline import Pipeline
from sklearn.utils.metadata_routing import MetadataRouter, get_routing_for_object
from sklearn.utils.validation import has_fit_parameter


def fit_parameters(
    estimator: Any, *, sample_weight: Any = None, groups: Any = None
) -> dict[str, Any]:
    """Return the keywords with which ``estimator.fit`` takes the weights and groups.

    Groups go only where they are used. Weights always go, so that a regressor that
    cannot take them raises instead of ignoring them.
    """
    given = {"sample_weight": sample_weight, "groups": groups}
    given = {name: value for name, value in given.items() if value is not None}
    return {
        keyword: value
        for name, value in given.items()
        for keyword in _keywords(estimator, name, name == "sample_weight")
    }


def _keywords(estimator: Any, name: str, required: bool) -> list[str]:
    """List the keywords of ``fit`` that lead to a parameter called `name`."""
    if has_fit_parameter(estimator, name):
        return [name]
    if get_config()["enable_metadata_routing"]:
        router = get_routing_for_object(estimator)
        used = isinstance(router, MetadataRouter) and router.consumes("fit", [name])
        return [name] if required or used else []
    if isinstance(estimator, Pipeline):
        return [
            f"{label}__{keyword}"
            for label, step in estimator.steps
            if hasattr(step, "fit")
            for keyword in _keywords(step, name, required and step is estimator[-1])
        ]
    if hasattr(estimator, "cv") and hasattr(estimator, "estimator"):
        if name == "groups":
            splitter = get_routing_for_object(estimator.cv)
            return [name] if splitter.consumes("split", [name]) else []
        return _keywords(estimator.estimator, name, required)
    return [name] if required else []
