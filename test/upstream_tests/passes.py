"""Runs passes on upstream's functions, which must still verify, and compute what they did."""

import io
from contextlib import redirect_stderr

from glow.backends.registry import all_passes
from glow.dialects.rewriting import fingerprint
from glow.dialects.text.printer import to_text
from glow.passes.manager.pipeline_parser import parse_pipeline
from glow.passes.manager.runner import PassManager
from glow.sources import read_ir
from glow.support.errors import GlowError
from upstream_tests import checks
from upstream_tests.checks import Verdict
from upstream_tests.corpus import NORMALIZE, complaint, filtered

ALONE = (
    *("canonicalize", "inline", "sccp", "symbol-dce", "remove-dead-values", "strip-debuginfo", "print-op-stats"),
    *("view-op-graph", "loop-invariant-code-motion", "loop-invariant-subset-hoisting", "linalg-generalize-named-ops"),
    *("linalg-fuse-elementwise-ops", "linalg-fold-unit-extent-dims", "one-shot-bufferize"),
    *("buffer-deallocation-pipeline", "promote-buffers-to-stack", "fold-memref-alias-ops"),
    *("convert-linalg-to-affine-loops", "convert-linalg-to-parallel-loops", "affine-loop-tile{tile-size=3}"),
    *("affine-loop-unroll", "affine-loop-fusion", "affine-scalrep", "lower-affine", "scf-for-loop-peeling"),
    *("convert-vector-to-scf", "convert-scf-to-cf"),
)
CHAINS = (
    "linalg-generalize-named-ops,linalg-fold-unit-extent-dims{use-rank-reducing-slices},linalg-fuse-elementwise-ops,"
    "canonicalize,one-shot-bufferize,promote-buffers-to-stack,convert-linalg-to-parallel-loops,fold-memref-alias-ops,"
    "buffer-deallocation-pipeline,loop-invariant-code-motion,scf-for-loop-peeling{peel-front},convert-scf-to-cf,sccp,"
    "remove-dead-values,canonicalize",
    "inline,one-shot-bufferize,buffer-deallocation-pipeline,convert-linalg-to-affine-loops,fold-memref-alias-ops,"
    "affine-loop-fusion,affine-scalrep,affine-loop-tile{tile-sizes=2,3},affine-loop-unroll{unroll-factor=2},"
    "canonicalize,lower-affine,scf-for-loop-peeling,canonicalize",
)
"""Few of the tests hold what the later passes work on, so the earlier ones make it."""
BATCH = 100
"""A few functions write past their buffers. A later one in their process may then crash, and gets a second try."""


class Sweep:
    def __init__(self, cases):
        self.context, self.cases = checks.context(), []
        for case in cases:
            try:
                module = read_ir(self.context, case[0].text, "in")
            except GlowError:
                continue
            self.cases.append((case, module, fingerprint(module)))

    def run(self, pipeline, opt_level=0):
        """A verdict for each function that the passes change, or fail on, and that ran without them."""
        steps, verdicts, texts = parse_pipeline(pipeline, all_passes()), {}, {}
        for (function, _), original, before in self.cases:
            module = original.clone()
            try:
                with redirect_stderr(io.StringIO()):
                    PassManager(self.context).run(steps, module)
                if fingerprint(module) != before:
                    texts[function.text] = to_text(module, inline_weights=True)
            except Exception as error:
                verdicts[function.name] = Verdict.of(error)
        cases = [case for case, _, _ in self.cases]
        changed = [case for case in cases if case[0].text in texts]
        for first in range(0, len(changed), BATCH):
            verdicts |= checks.run(changed[first : first + BATCH], opt_level, texts.__getitem__)
        for case in [case for case in changed if verdicts[case[0].name].status == "crash"]:
            verdicts |= checks.run([case], opt_level, texts.__getitem__)
        for (function, _), read_back in zip(changed, filtered(NORMALIZE, [texts[x.text] for x, _ in changed])):
            if not read_back:
                verdicts[function.name] = Verdict("misprinted", complaint(texts[function.text]))
        failed = [case for case in cases if verdicts.get(case[0].name, Verdict("ok")).status != "ok"]
        for name, unaided in checks.run(failed, opt_level).items():
            has_crashed_alone = verdicts[name].status == "crash" != unaided.status
            if unaided.status != "ok" and not has_crashed_alone:
                del verdicts[name]
        return verdicts
