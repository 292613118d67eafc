"""Which script each function runs: the user's, or one that the strategies write."""

from xdsl.dialects.func import FuncOp

from glow.analysis.nests import Nest
from glow.backends.cpu.schedules.strategies import packing_for, write_strategy
from glow.dialects.attributes import get
from glow.dialects.schedule import Schedule, schedule_of
from glow.targets.machine import Machine
from glow.transforms.scripts.building import LABEL_ATTRIBUTE, Script, label_ops, nests_in


def scheduled_nests(function: FuncOp) -> list[tuple[Nest, Schedule]]:
    """Their ops get labels."""
    nests = nests_in(function)
    found = [(nest, schedule) for nest in nests if (schedule := schedule_of(nest.root)) and 0 not in nest.root.extents]
    label_ops([nest for nest, _ in found])
    return found


def default_script(function: FuncOp, machine: Machine) -> Script:
    script, nests = Script(), scheduled_nests(function)
    for nest, schedule in nests:
        if (numbers := packing_for(nest.root, schedule)) is not None:
            script.op("glow.pack_weights", [script.match(get(nest.root.op, LABEL_ATTRIBUTE), script.root)], **numbers)
    for nest, schedule in nests:
        write_strategy(script, nest, schedule, machine)
    script.canonicalize()
    return script
