"""The module attributes that no pass reads: what the model says about itself, and how it is to be deployed."""

from dataclasses import asdict

from xdsl.dialects.builtin import ModuleOp

from glow.dialects.attributes import get, to_attribute
from glow.support.errors import IRError
from glow.support.model_info import ModelInfo
from glow.targets.deployment import Deployment

MODEL_ATTRIBUTE = "glow.model"
DEPLOYMENT_ATTRIBUTE = "glow.deployment"


def read_model_info(module: ModuleOp) -> ModelInfo:
    stored, blank = get(module, MODEL_ATTRIBUTE) or {}, ModelInfo()
    try:
        info = ModelInfo(**stored | {"metadata": dict(stored.get("metadata", ()))})
        texts = (*info.metadata, *info.metadata.values())
        if any(type(value) is not type(getattr(blank, name)) for name, value in vars(info).items()):
            raise TypeError
        if not all(isinstance(text, str) for text in texts):
            raise TypeError
    except (AttributeError, TypeError, ValueError):
        raise IRError(
            f"{MODEL_ATTRIBUTE} may hold only {', '.join(vars(blank))}, with the types of a model's"
        ) from None
    return info


def write_model_info(module: ModuleOp, info: ModelInfo) -> None:
    """The metadata is a list of pairs, since a dictionary attribute has neither an order nor an empty key."""
    fields = vars(info) | {"metadata": list(info.metadata.items())}
    if stored := {name: value for name, value in fields.items() if value}:
        module.attributes[MODEL_ATTRIBUTE] = to_attribute(stored)
    else:
        module.attributes.pop(MODEL_ATTRIBUTE, None)


def read_deployment(module: ModuleOp) -> Deployment | None:
    stored = get(module, DEPLOYMENT_ATTRIBUTE)
    try:
        return None if stored is None else Deployment(**stored)
    except TypeError:
        raise IRError(f"{DEPLOYMENT_ATTRIBUTE} must give a name, and may give an api and threads") from None


def write_deployment(module: ModuleOp, deployment: Deployment) -> None:
    module.attributes[DEPLOYMENT_ATTRIBUTE] = to_attribute(asdict(deployment))
