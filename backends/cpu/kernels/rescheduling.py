"""Replaces the code of those kernels of a compiled model whose scripts have changed, and keeps all the rest.

That needs a record of the model's kernels, which lies in their store.
"""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import replace

from xdsl.dialects.builtin import ModuleOp

from glow.backends.cpu.kernels.compiler import KernelCompiler, KernelStore, linked
from glow.backends.cpu.kernels.extraction import Kernel, text_with_script
from glow.backends.cpu.kernels.lowering import KernelCode
from glow.backends.cpu.schedules.pack_weights import packing_steps
from glow.dialects.attributes import get
from glow.dialects.context import new_context
from glow.dialects.text.parser import parse_module
from glow.dialects.text.printer import to_text
from glow.passes.manager.runner import PassManager
from glow.targets.bundle import Bundle
from glow.transforms.scripts.kernel_scripts import included_by
from glow.transforms.weight_packing import PACK_WEIGHTS


def outline_of(scripts: ModuleOp) -> list[object]:
    """All that the scripts decide about the kernels' callers: which kernels have one, and how they pack weights."""
    names = [(get(script, "sym_name"), get(script, "sym_visibility")) for script in scripts.ops]
    steps = [list(map(to_text, packing_steps(script))) for script in scripts.ops]
    others = [get(op, "target") for op in scripts.walk() if op.name in ("transform.include", PACK_WEIGHTS)]
    return [names, steps, others]


def texts_of(scripts: ModuleOp | None) -> dict[str, str]:
    """By the name of each script, its text and that of the sequences which it includes."""
    found = scripts.ops if scripts else []
    return {get(script, "sym_name"): "".join(map(to_text, (script, *included_by(script)))) for script in found}


def keep_record(
    store: KernelStore, bundle: Bundle, scripts: Mapping[str, str], kernels: Mapping[Kernel, KernelCode]
) -> None:
    entries = [
        {"name": kernel.name, "text": kernel.text, "scripts": kernel.scripts, "scratch_bytes": code.scratch_bytes}
        for kernel, code in kernels.items()
    ]
    store.store(_key(bundle), json.dumps({"scripts": scripts, "kernels": entries}).encode())


def rescheduled(earlier: Bundle, scripts: ModuleOp, store: KernelStore) -> Bundle | None:
    """For scripts with the outline of those that `earlier` was compiled with. None if it must be compiled afresh."""
    if (stored := store.load(_key(earlier))) is None:
        return None
    record, context = json.loads(stored), new_context()
    changed = {name for name, text in texts_of(scripts).items() if text != record["scripts"].get(name)}
    # A script can change only a kernel that is compiled apart, and that no other script gave as well.
    entries = {entry["scripts"][0]: entry for entry in record["kernels"] if len(entry["scripts"]) == 1}
    if not changed <= entries.keys():
        return None
    first = len(earlier.objects) - len(record["kernels"])
    code = {x["name"]: KernelCode(y, x["scratch_bytes"]) for x, y in zip(record["kernels"], earlier.objects[first:])}
    shared_bytes = max((kernel.scratch_bytes for kernel in code.values()), default=0)
    callers = replace(earlier, objects=earlier.objects[:first], scratch_bytes=earlier.scratch_bytes - shared_bytes)
    with KernelCompiler(PassManager(context, verify_each=False), store) as compiler:
        for script in scripts.ops:
            if (name := get(script, "sym_name")) in changed:
                alone = parse_module(context, entries[name]["text"], name)
                compiler.add(Kernel(alone, text_with_script(alone, script), entries[name]["name"]))
        code |= {kernel.name: new for kernel, new in compiler.finish().items()}
    return linked(callers, code.values())


def _key(bundle: Bundle) -> str:
    return hashlib.sha256(b"".join(bundle.objects)).hexdigest()
