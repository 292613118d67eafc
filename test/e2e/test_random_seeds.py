"""Random operators without a seed differ wherever a model starts, and those with one do not."""

import json
import multiprocessing
import pickle

import numpy as np
import pytest
from c_programs import deploy, output_of
from cross_targets import TARGETS, execute

import glow
from oracle import command, model

DRAWS = model("""() => (double[4] free, double[4] seeded) {
    free = RandomUniform<shape = [4], dtype = 11>()
    seeded = RandomUniform<shape = [4], dtype = 11, seed = 7.0>()
}""")
C_DRAW = """
static double draw(uint8_t *weights) {
  static GLOW_MEM_ALIGN(64) uint8_t data[MODEL_MUTABLE_MEM_SIZE], scratch[MODEL_ACTIVATIONS_MEM_SIZE];
  return model(weights, data, scratch) ? -1 : *(double *)(data + MODEL_free);
}
"""


def assert_only_the_seeded_repeat(runs):
    free, seeded = map(np.array, zip(*runs))
    assert len(set(free.ravel())) == free.size
    assert (seeded == seeded[0]).all()


def in_a_fork(executable):
    forking = multiprocessing.get_context("fork")
    results = forking.SimpleQueue()
    child = forking.Process(target=lambda: results.put(executable.run({})))
    child.start()
    child.join()
    return results.get()


@pytest.mark.parametrize("options", [{}, {"opt_level": 0}, {"target": "interpreter"}])
def test_each_start_draws_other_numbers(tmp_path, options):
    compiled, cached = glow.compile(DRAWS, **options), glow.compile(DRAWS, **options)
    compiled.save(tmp_path / "bundle")
    copies = [compiled, cached, *(glow.load(tmp_path / "bundle") for _ in range(2)), pickle.loads(pickle.dumps(cached))]
    first = [executable.run({}) for executable in copies]
    assert_only_the_seeded_repeat(first)
    assert_only_the_seeded_repeat([in_a_fork(compiled), in_a_fork(compiled), compiled.run({})])


def test_a_c_program_gets_its_seed_from_the_system_unless_it_sets_one(tmp_path):
    bundle = deploy(DRAWS, tmp_path, "model")
    main = """int main(void) {
      uint8_t *weights = read_file("model/model.weights.bin", MODEL_CONSTANT_MEM_SIZE);
      printf("%.17g ", draw(weights));
      for (int turn = 0; turn < 3; turn++) {
        model_set_seed(weights, turn / 2);
        printf("%.17g ", draw(weights));
        printf("%.17g ", draw(weights));
      }
    }"""
    (free, *seeded), (other, *again) = (output_of(C_DRAW + main, bundle).split() for _ in range(2))
    assert free != other and seeded == again
    assert seeded[:2] == seeded[2:4] and len(set(seeded)) == 4


def test_a_microcontroller_sets_the_seed(tmp_path):
    target = TARGETS["cortex-m4"]
    target.compile(DRAWS, tmp_path)
    main = """
    static GLOW_MEM_ALIGN(64) uint8_t weights[] = {
    #include "model.weights.txt"
    };
    int main(void) {
      double draws[3];
      for (int turn = 0; turn < 3; turn++) {
        model_set_seed(weights, turn / 2);
        draws[turn] = draw(weights);
      }
      return !(draws[0] > 0 && draws[0] == draws[1] && draws[1] != draws[2]);
    }"""
    (tmp_path / "seeds.c").write_text('#include "model.h"\n' + C_DRAW + main)
    execute([*target.link, "-I", "bundle", "seeds.c", "bundle/model.o", "-o", "program"], tmp_path)
    assert execute([*target.emulate, "./program"], tmp_path) == b""


def test_javascript_seeds_each_load(tmp_path):
    TARGETS["javascript"].compile(DRAWS, tmp_path)
    script = """import { load } from './bundle/model.mjs';
        const { free, seeded } = (await load()).run({});
        console.log(JSON.stringify([[...free.data], [...seeded.data]]));"""
    runs = [json.loads(execute(["node", "--input-type=module"], tmp_path, script.encode())) for _ in range(2)]
    assert_only_the_seeded_repeat(runs)


def test_checking_numerics_blames_no_pass_for_the_seed(tmp_path):
    (tmp_path / "m.onnx").write_bytes(DRAWS.SerializeToString())
    pipeline = "--pass-pipeline=builtin.module(glow-to-linalg{opt-level=0})"
    done = command("glow-opt", "m.onnx", pipeline, "--check-numerics", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
