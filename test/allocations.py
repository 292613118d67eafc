"""Watches the memory that a compiled model asks for."""

from glow.runtime.allocator import Blocks
from glow.runtime.cpu_program import _Workspace
from glow.targets.abi import ContextField


class Allocations:
    """Takes the bundle's own cache of blocks out of the way, so that it sees every request."""

    def __init__(self, monkeypatch):
        self.count = self.peak = self.stray_releases = 0
        self.leftovers = []
        """For each run, how many blocks it failed to free."""
        start, allocate, release, end_run = _Workspace.__init__, Blocks.allocate, Blocks.release, Blocks.end_run

        def watched_start(session, *arguments):
            start(session, *arguments)
            session.context[ContextField.ALLOCATE] = session.allocator.allocate
            session.context[ContextField.RELEASE] = session.allocator.release

        def watched_allocate(blocks, context, size):
            self.count, self.peak = self.count + 1, max(self.peak, len(blocks._live) + 1)
            return allocate(blocks, context, size)

        def watched_release(blocks, context, address):
            self.stray_releases += address not in blocks._live
            release(blocks, context, address)

        def watched_end(blocks):
            self.leftovers.append(len(blocks._live))
            end_run(blocks)

        monkeypatch.setattr(_Workspace, "__init__", watched_start)
        monkeypatch.setattr(Blocks, "allocate", watched_allocate)
        monkeypatch.setattr(Blocks, "release", watched_release)
        monkeypatch.setattr(Blocks, "end_run", watched_end)
