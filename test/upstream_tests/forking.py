"""Runs cases in a child process, so that one that crashes or hangs costs only itself."""

import os
import pickle
import signal
import sys
import traceback

STALLED_SECONDS = 60


def isolated(function, items, seconds, crashed):
    """The result for each item, or `crashed(reason)`. A case may use so many seconds of CPU time."""
    results = []
    while len(results) < len(items):
        reading, writing = os.pipe()
        sys.stdout.flush()
        if (child := os.fork()) == 0:
            _serve(function, items[len(results) :], seconds, writing)
        os.close(writing)
        with open(reading, "rb") as pipe:
            while pipe.peek(1):
                results.append(pickle.load(pipe))
        status = os.waitpid(child, 0)[1]
        if len(results) < len(items):
            results.append(crashed(signal.Signals(os.WTERMSIG(status)).name if os.WIFSIGNALED(status) else "exit"))
    return results


def _serve(function, items, seconds, writing):
    try:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        with open(writing, "wb") as pipe:
            for item in items:
                signal.setitimer(signal.ITIMER_PROF, seconds)
                # A process whose heap is corrupt can wait for a lock forever.
                signal.alarm(STALLED_SECONDS)
                result = pickle.dumps(function(item))
                signal.setitimer(signal.ITIMER_PROF, 0)
                pipe.write(result)
                pipe.flush()
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(0)
