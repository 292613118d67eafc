"""model-tuner. Where a decision is tested, the measurements and the clock are made up."""

import json
import random
import re
import timeit
from types import SimpleNamespace
from unittest import mock

import onnx
import pytest
from gpu_models import matmul
from gpus import EMULATOR
from opt_runner import called

import glow
from glow.apps.timing import rounds
from glow.apps.timing.child import Child
from glow.apps.tuning.bench import Bench, Survey, Timing
from glow.apps.tuning.tuner import Tuner
from glow.dialects.context import new_context
from glow.support.errors import GlowError, GlowWarning, NumericsError, RunError
from glow.tools import model_tuner
from oracle import assert_close, model, normal, reference

WEIGHTS = {"w": normal(128, 96), "v": normal(96, 128)}
LAYERS = model("(float[24, 128] x) => (float[] y) { [a] h = MatMul(x, w) [b] y = MatMul(h, v) }", **WEIGHTS)
INPUTS = {"x": normal(24, 128)}
PREFETCH = "transform.glow.prefetch"


def bench_for(proto, folder, **options):
    return Bench(proto.SerializeToString(), options, [], 1, 1e-4, str(folder))


@pytest.fixture(autouse=True)
def short_rounds(monkeypatch):
    monkeypatch.setattr(rounds, "ROUND_SECONDS", 0)


@pytest.fixture(scope="module")
def survey(tmp_path_factory):
    with mock.patch.dict("os.environ"), mock.patch.object(rounds, "ROUND_SECONDS", 0):
        real = bench_for(LAYERS, tmp_path_factory.mktemp("kernels"), cpu="haswell").survey()
    return Survey(real.processor, real.texts, [(["a"], 0.5), (["b"], 0.5)], real.input_shapes, 1, 0.1)


class MadeUpLab:
    """`gain` gives the speed-up of a kernel's script, or why it fails. Each trial takes a second."""

    def __init__(self, survey, gain, final=None, interrupted_at=None):
        self.survey, self.gain, self.final, self.interrupted_at = lambda: survey, gain, final, interrupted_at
        self.trials, self.noise = [], random.Random(0)

    def width(self):
        return 1

    def close(self):
        pass

    def run(self, trials):
        if len(self.trials) == self.interrupted_at:
            raise KeyboardInterrupt
        self.trials += trials
        return list(map(self.outcome, trials))

    def outcome(self, trial):
        gains = {"a": 1, "b": 1} | {name: self.gain(name, text) for name, text in scripts_in(trial.scripts).items()}
        if failure := next((gain for gain in gains.values() if isinstance(gain, str)), None):
            return failure
        whole = 2 / sum(1 / gain for gain in gains.values()) if trial.stamped or self.final is None else self.final
        kernels = {name: self.noisy(gain, trial) for name, gain in gains.items()}
        return Timing(self.noisy(whole, trial), kernels, 1)

    def noisy(self, ratio, trial):
        return [ratio * self.noise.lognormvariate(0, 0.02) for _ in range(trial.rounds)]


def scripts_in(text):
    return {part.partition("(")[0]: part for part in text.split("transform.named_sequence @")[1:]}


@pytest.fixture
def tune(tmp_path, monkeypatch):
    onnx.save(LAYERS, tmp_path / "model.onnx")
    monkeypatch.setattr("glow.apps.tuning.tuner.random", SimpleNamespace(Random=lambda: random.Random(1)))

    def run(lab, *options, seconds=40, status=0):
        monkeypatch.setattr(model_tuner, "_lab", lambda *_: lab)
        monkeypatch.setattr(model_tuner, "time", SimpleNamespace(monotonic=lambda: len(lab.trials)))
        words = tmp_path / "model.onnx", "--seconds", seconds, "--output", tmp_path / "tuned.mlir", *options
        ended = called(model_tuner, *words, status=status)
        return ended.stdout + ended.stderr, scripts_in((tmp_path / "tuned.mlir").read_text())

    return run


def a_gains_without_prefetch(name, script):
    return 0.9 if name == "b" else 1 if PREFETCH in script else 1.3


def test_a_gain_is_found_within_the_budget_and_its_script_runs(survey, tune, tmp_path):
    lab = MadeUpLab(survey, a_gains_without_prefetch)
    shown, scripts = tune(lab)
    assert list(scripts) == ["a"] and PREFETCH not in scripts["a"]
    assert "prefetch = False" in shown and re.search(r"Result: a speed-up of 1\.1[1-5]", shown)
    assert 30 < len(lab.trials) <= 40 and not lab.trials[-1].stamped
    tuned = glow.compile(LAYERS, cpu="haswell", schedules=tmp_path / "tuned.mlir")
    assert_close(tuned.run(INPUTS), reference(LAYERS, INPUTS))


def test_noise_is_not_kept(survey, tune):
    shown, scripts = tune(MadeUpLab(survey, lambda *_: 1))
    assert scripts == {} and "the default schedules stay" in shown


def test_nothing_is_kept_if_the_whole_model_does_not_gain(survey, tune):
    lab = MadeUpLab(survey, a_gains_without_prefetch, final=0.97)
    assert tune(lab)[1] == {} and list(scripts_in(lab.trials[-1].scripts)) == ["a"]


def test_a_candidate_that_fails_is_found_among_the_others_and_the_search_goes_on(survey, tune, tmp_path):
    def gain(name, script):
        return "it crashed" if name == "b" and PREFETCH not in script else a_gains_without_prefetch(name, script)

    shown, scripts = tune(MadeUpLab(survey, gain))
    assert re.search(r"warning: a candidate for b \(.*prefetch = False.*\) is dropped: it crashed", shown)
    assert "a candidate for a" not in shown and list(scripts) == ["a"]


def test_an_interrupted_search_leaves_its_best_and_resumes(survey, tune, tmp_path):
    first, second = (MadeUpLab(survey, a_gains_without_prefetch, interrupted_at=at) for at in (30, None))
    shown, scripts = tune(first, seconds=100, status=130)
    assert list(scripts) == ["a"] and "run the same command to go on" in shown
    assert list(tune(second, seconds=9)[1]) == ["a"]
    earlier, later = ({scripts_in(trial.scripts).get("b") for trial in lab.trials} - {None} for lab in (first, second))
    assert later and earlier.isdisjoint(later)
    shown, scripts = tune(MadeUpLab(survey, a_gains_without_prefetch), "--threads=7", seconds=1)
    assert scripts == {} and "starts afresh" in shown and "leaves no time to search" in shown


@pytest.mark.parametrize(
    ("change", "message"),
    [({"format_version": 2}, "has format version 2"), ({"kernels": {"a": [{"changes": [{"x": 1}]}]}}, "is damaged")],
)
def test_a_history_that_cannot_be_read_is_left_alone(survey, tune, tmp_path, change, message):
    tune(MadeUpLab(survey, lambda *_: 1), seconds=1)
    history = tmp_path / "tuned.mlir.history.json"
    history.write_text(text := json.dumps(json.loads(history.read_text()) | change))
    assert message in tune(MadeUpLab(survey, lambda *_: 1), status=1)[0]
    assert history.read_text() == text


def test_schedules_for_another_cpu_run_with_a_warning(survey, tmp_path):
    tuner, path = Tuner(None, survey, new_context(), print), tmp_path / "tuned.mlir"
    text = tuner.scripts({"a": tuner.searches["a"].kernel.default}, survey.processor)
    for scripts, outcome in ((text, "may be slow"), (text.replace("@a(", "@absent("), "do not fit")):
        path.write_text(scripts)
        with pytest.warns(GlowWarning, match=f"tuned for haswell, and on x86-64-v2 they {outcome}"):
            executable = glow.compile(LAYERS, cpu="x86-64-v2", schedules=path)
        assert_close(executable.run(INPUTS), reference(LAYERS, INPUTS))
    with pytest.raises(GlowError, match="which the model lacks"):
        glow.compile(LAYERS, cpu="haswell", schedules=path)


@pytest.mark.parametrize(("proto", "target"), [(LAYERS, "cpu"), (matmul(), EMULATOR)], ids=["cpu", "gpu"])
def test_real_candidates_are_checked_and_timed(proto, target, tmp_path):
    bench = bench_for(proto, tmp_path, target=target)
    lab = SimpleNamespace(width=lambda: 2, run=lambda trials: [bench.measure(x.scripts, 2, True) for x in trials])
    tuner = Tuner(lab, bench.survey(), new_context(), pytest.fail)
    assert tuner.step()
    measured = [ratios for search in tuner.searches.values() for ratios in search.ratios.values()]
    assert len(measured) >= 2 and all(len(ratios) == 2 for ratios in measured)
    next(iter(bench._expected[0].values()))[3, 5] += 1
    with pytest.raises(NumericsError, match="output 'y' has a relative error"):
        tuner.step()


def test_a_child_that_crashes_or_hangs_is_replaced():
    with Child("signal.pause()") as child:
        with pytest.raises(RunError, match="it was stopped after"):
            child.call(0.1, timeit.timeit, "import signal")
        with pytest.raises(RunError, match=r"it crashed \(Killed\)"):
            child.call(None, timeit.timeit, "import signal; signal.raise_signal(signal.SIGKILL)")
        assert child.call(None, str.upper) == "SIGNAL.PAUSE()"


def test_a_single_row_reads_as_many_streams_as_the_schedule_says(tmp_path):
    proto = model("(float[n, 128] x) => (float[] y) { y = MatMul(x, w) }", w=normal(128, 400))
    (search,) = (tuner := Tuner(None, bench_for(proto, tmp_path).survey(), new_context(), print)).searches.values()
    kernel, path = search.kernel, tmp_path / "tuned.mlir"
    assert {"streams": 2} in kernel.moves(kernel.default, 0)["streams"]
    two, none = (kernel.moved(kernel.default, 0, {"streams": count}) for count in (2, 0))
    assert kernel.code_of(two) not in (None, kernel.code_of(kernel.default)) and kernel.code_of(none) is None
    path.write_text(tuner.scripts({kernel.name: two}))
    inputs = {"x": normal(1, 128)}
    assert_close(glow.compile(proto, schedules=path).run(inputs), reference(proto, inputs))
