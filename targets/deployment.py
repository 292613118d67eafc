"""What makes a bundle usable without Python: its name in C, and where it came from."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Deployment:
    name: str
    """Of the files and the entry point. It is a C identifier."""
    api: str = "static"
    """With "dynamic", the object also holds the layout of the memories."""
    is_position_independent: bool = True
    has_weights_text: bool = True
    model: dict[str, Any] = field(default_factory=dict)
    """The model's hash, producer and metadata."""
    preprocessing: Any = None
    """What the application must do to its data first. It is only recorded."""
