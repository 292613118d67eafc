"""Carries a model's producer and metadata into the IR, and out again."""

from glow.frontends.onnx.messages import protos
from glow.support.model_info import ModelInfo
from glow.support.version import VERSION


def model_info_of(model: protos.ModelProto) -> ModelInfo:
    metadata = {_text(entry.key): _text(entry.value) for entry in model.metadata_props}
    producer = _text(model.producer_name), _text(model.producer_version)
    return ModelInfo(*producer, _text(model.domain), model.model_version, _text(model.doc_string), metadata)


def _text(value: str | bytes) -> str:
    """Protobuf gives a string that is not UTF-8 as bytes."""
    return value.decode(errors="replace") if isinstance(value, bytes) else value


def described_model(info: ModelInfo) -> protos.ModelProto:
    """A model with no graph yet. Glow calls itself the producer only of a model that names none."""
    fields = {name: value for name, value in vars(info).items() if value and name != "metadata"}
    if not info.producer_name:
        fields |= {"producer_name": "glow", "producer_version": VERSION}
    model = protos.ModelProto(**fields)
    for key, value in info.metadata.items():
        model.metadata_props.add(key=key, value=value)
    return model
