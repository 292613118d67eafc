"""Any legal schedule gives the same results, and an illegal one is refused with the reason."""

import os
import random
import re

import pytest
from opt_runner import glow_opt
from random_networks import random_network, small_cache

import glow
from glow.dialects.schedule import Schedule
from oracle import assert_close, build, command, model, normal, reference

X = normal(2, 5, 9, 8)
CONVOLUTION = model(
    "(float[N, 5, 9, 8] x) => (float[] y) { c = Conv <pads = [1, 0, 1, 0]> (x, w, b)  y = Tanh(c) }",
    w=normal(21, 5, 3, 2) / 5,
    b=normal(21),
)
PARALLEL, REDUCTIONS = [0, 1, 2, 3], [4, 5, 6]


@pytest.fixture(scope="module")
def scheduled(tmp_path_factory):
    """The convolution at the linalg stage, with its schedule replaced by the given text."""
    folder = tmp_path_factory.mktemp("schedules")
    (folder / "model.onnx").write_bytes(CONVOLUTION.SerializeToString())
    text = command("glow-opt", folder / "model.onnx", "-p", "glow-to-linalg", "--weights=inline").stdout

    def with_schedule(entries):
        edited, count = re.subn(r'("reduction".*glow\.schedule = )\{[^}]*\}', rf"\1{{{entries}}}", text)
        assert count == 1
        (folder / "edited.mlir").write_text(edited)
        return folder / "edited.mlir"

    return with_schedule


def random_schedule(rng):
    column = rng.choice([-1, 3, 3, *PARALLEL, *REDUCTIONS])
    row_loops = tuple(rng.sample([loop for loop in PARALLEL if loop != column], rng.randint(0, 3)))
    blocked = column not in REDUCTIONS
    return Schedule(
        column_loop=column,
        columns=rng.choice([1, 3, 4, 16, 24]) if column >= 0 else 1,
        row_loops=row_loops,
        rows=rng.randint(1, 4) if row_loops else 1,
        task_rows=rng.randint(0, 3),
        task_columns=rng.randint(0, 2),
        columns_first=rng.random() < 0.5,
        reduction_block=rng.randint(0, 2) * blocked,
        unrolled_loops=rng.choice([(), (6,), (5,)]) if blocked else (),
        prefetch=blocked and rng.random() < 0.5,
        parallel=rng.random() < 0.5,
    )


@pytest.mark.parametrize("seed", range(24))
@pytest.mark.sweep
def test_random_schedule(seed, scheduled):
    values = {
        name: list(x) if isinstance(x, tuple) else x for name, x in vars(random_schedule(random.Random(seed))).items()
    }
    path = scheduled(", ".join(f"{name} = {str(value).lower()}" for name, value in values.items()))
    assert_close(build(path).run({"x": X}), reference(CONVOLUTION, {"x": X}))


@pytest.mark.parametrize(
    ("entries", "reason"),
    [
        ("colums = 8", "did you mean 'columns'"),
        ("column_loop = 9", "the op has 7 loops"),
        ("row_loops = [4], rows = 2", "row_loops must be among the parallel loops"),
        ("column_loop = 3, columns = 0", "at least 1"),
        ("column_loop = 3, row_loops = [3]", "named twice"),
        ("column_loop = 3, columns = 1000000", "the limit is"),
        ('rows = "six"', "rows must be of type int"),
    ],
)
def test_illegal_schedule(entries, reason, scheduled):
    with pytest.raises(glow.GlowError, match=f"illegal schedule: .*{reason}"):
        build(scheduled(entries))


def emitted(folder, proto, *options):
    (folder / "model.onnx").write_bytes(proto.SerializeToString())
    glow_opt(folder / "model.onnx", *options, "--emit-schedules", folder / "scripts.mlir", "-o", os.devnull)
    return folder / "scripts.mlir"


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.sweep
def test_emitted_schedules_give_the_same_bits(seed, tmp_path):
    proto, feeds = random_network(seed)
    with small_cache(seed):
        scripts = emitted(tmp_path, proto, "--glow-to-linalg=cpu=small")
        default, scripted = (build(proto, cpu="small", schedules=given).run(feeds[0]) for given in (None, scripts))
    assert [x.tobytes() for x in default] == [x.tobytes() for x in scripted]


def test_a_script_can_order_loops_as_no_schedule_does(tmp_path):
    """The strategy steps through the window's rows and then its columns."""
    scripts, steps = emitted(tmp_path, CONVOLUTION, "--glow-to-linalg=cpu=x86-64"), "tile_sizes [0, 0, 1, 1, 0]"
    assert steps in scripts.read_text()
    scripts.write_text(scripts.read_text().replace(steps, f"{steps} interchange = [0, 1, 3, 2, 4]"))
    default, edited = (build(CONVOLUTION, cpu="x86-64", schedules=given).run({"x": X}) for given in (None, scripts))
    assert_close(edited, reference(CONVOLUTION, {"x": X}))
    assert edited[0].tobytes() != default[0].tobytes()
