"""How a bundle's code is called. docs/formats.md describes it for those who write their own host."""

from enum import IntEnum

ENTRY_SYMBOL = "glow_run"
"""int32 glow_run(context, constants, state, scratch, input descriptors, output descriptors); 0 means success."""

CHECKPOINT_SYMBOL = "glow_checkpoint"
"""void glow_checkpoint(context), which long loops call. The bundle's own does nothing, and a host may replace it."""

TASK_STACK_BYTES = 2**20
"""The most that the buffers of one task take on the stack of the thread that runs it."""


class ContextField(IntEnum):
    """The context is an array of pointers."""

    ERROR = 0
    """Null when the run starts. A failed check sets it to a C string, and so may the host, to stop the run."""
    ALLOCATE = 1
    """void *allocate(context, int64 bytes)"""
    RELEASE = 2
    """void release(context, void *)"""
    PARALLEL_FOR = 3
    """void parallel_for(pool, task, context, closure, int64 count), which calls task(context, closure, begin, end)."""
    POOL = 4


class DescriptorField(IntEnum):
    """So is each descriptor."""

    DATA = 0
    SIZES = 1


class GeneratorField(IntEnum):
    """The generator of the random operators that have no seed is two 64-bit integers in the state."""

    COUNTER = 0
    HAS_SEED = 1
    """While it is 0, each run sets the counter from the system, where there is one."""


class RecyclerField(IntEnum):
    """What follows the context if its allocator is the bundle's `glow_recycling_allocate` and `_release`."""

    HOST_ALLOCATE = len(ContextField)
    HOST_RELEASE = len(ContextField) + 1
    COUNT = len(ContextField) + 2
    """Set it to 0 after each run."""


RECYCLING_CONTEXT_WORDS = 128
"""With room for the recycler's lock and its table."""
