"""A file of schedules from `model-tuner` names the processor that it was tuned for. On another, that is a warning."""

import re
import warnings

from glow.support.errors import GlowWarning
from glow.support.files import TextFile
from glow.targets.backend import CPU
from glow.targets.bundle import Bundle

TUNED_ATTRIBUTE = "glow.tuned_for"


def processor_of(bundle: Bundle) -> str:
    """The name of a CPU, or of another backend with its options. Of pieces, it is the first that is not the CPU."""
    parts = bundle.pieces or (bundle,)
    main = next((part for part in parts if part.backend != CPU), parts[0])
    return main.machine.cpu if main.backend == CPU and main.machine else main.backend


def tuned_for(schedules: TextFile | None) -> str | None:
    """It is read from the text, since a model that is in the cache loads no parser."""
    found = schedules and re.search(rf'{re.escape(TUNED_ATTRIBUTE)} = "([^"]*)"', schedules.text)
    return found[1] if found else None


def warn_of_other_processor(schedules: TextFile | None, bundle: Bundle, outcome: str = "they may be slow") -> bool:
    """Gives whether it has warned."""
    tuned, actual = tuned_for(schedules), processor_of(bundle)
    if schedules is None or tuned in (None, actual):
        return False
    message = f"the schedules in {schedules.name} were tuned for {tuned}, and on {actual} {outcome}"
    warnings.warn(f"{message}; run model-tuner there", GlowWarning, stacklevel=5)
    return True
