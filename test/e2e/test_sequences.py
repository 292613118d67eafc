"""Sequences and optionals, against ONNX Runtime."""

import time

import numpy as np
import pytest

import glow
from oracle import assert_close, build, model, normal, reference


def assert_same(actual, expected):
    if expected is None or isinstance(expected, list):
        assert type(actual) is type(expected) and len(actual or ()) == len(expected or ())
        for got, wanted in zip(actual or (), expected or ()):
            assert_same(got, wanted)
    else:
        assert_close([actual], [expected])


def check(proto, *feeds, levels=(0, 2)):
    for level in levels:
        executable = build(proto, opt_level=level)
        for inputs in feeds:
            assert_same(executable.run(inputs), reference(proto, inputs))


def items(*lengths):
    return [normal(length, 2, seed=seed) for seed, length in enumerate(lengths)]


EDITS = model("""(seq(float[?,2]) s, float[k,2] x, int64 i, int64 j) =>
    (seq(float[?,2]) edited, seq(float[?,2]) longer, float[?,2] item, float[?,2] joined, int64 count) {
  [insert] inserted = SequenceInsert (s, x, i)
  [erase] edited = SequenceErase (inserted, j)
  shorter = SequenceErase (inserted)
  longer = SequenceInsert (shorter, x)
  item = SequenceAt (inserted, j)
  joined = ConcatFromSequence <axis = 0> (inserted)
  count = SequenceLength (edited)
}""")


def edit(sequence, i, j):
    return {"s": sequence, "x": normal(4, 2), "i": np.array(i), "j": np.array(j)}


def test_positions_that_are_only_known_at_run_time():
    feeds = [edit(items(3, 0, 1), i, j) for i in range(-3, 4) for j in range(-4, 4)]
    check(EDITS, *feeds, edit([], 0, 0))


def test_bad_positions_and_items_are_refused_and_a_saved_model_keeps_its_sequences(tmp_path):
    build(EDITS, opt_level=0).save(tmp_path / "bundle")
    executable = glow.load(tmp_path / "bundle")
    assert executable.inputs[0].is_sequence and executable.inputs[0].shape == (None, 2)
    for inputs, message in [
        (edit(items(1), 2, 0), "node 'insert': a position is out of range"),
        (edit(items(1), -(2**63), 0), "node 'insert': a position is out of range"),
        (edit(items(1), 0, -3), "node 'erase': a position is out of range"),
        (edit(normal(1, 2), 0, 0), "must be a list of arrays"),
        (edit([normal(1, 2), normal(3)], 0, 0), r"input 's\[1\]' has shape \[3\], expected \[\?, 2\]"),
        (edit([np.zeros((1, 2))], 0, 0), "has type float64, expected float32"),
    ]:
        with pytest.raises(glow.GlowError, match=message):
            executable.run(inputs)
    assert_same(executable.run(edit(items(1), 0, 1)), reference(EDITS, edit(items(1), 0, 1)))


def test_splitting_mapping_and_stacking():
    proto = model("""(float[2,n] x, int64 chunk, int64[k] lengths) =>
        (seq(float[2,?]) a, seq(float[2,?]) b, float[2,n] c) {
      a = SplitToSequence <axis = 1> (x, chunk)
      parts = SplitToSequence <axis = -1> (x, lengths)
      columns = SplitToSequence <axis = 1, keepdims = 0> (x)
      c = ConcatFromSequence <axis = -1, new_axis = 1> (columns)
      b = SequenceMap <body = g (float[2,?] p, float[2,n] q) => (float[2,?] r) {
        r = Concat <axis = 1> (p, q)
      }> (parts, x)
    }""")
    cases = [(7, 3, [2, 0, 5]), (4, 9, [4])]
    check(proto, *({"x": normal(2, n), "chunk": np.array(c), "lengths": np.array(k)} for n, c, k in cases))


def test_a_list_of_several_ranks():
    proto = model(
        """(float[2] x, float[n,3] y) => (seq(float[]) s, float[n,3] last) {
          both = SequenceConstruct (x, y)
          s = SequenceMap <body = g (float[] p) => (float[] r) { r = Neg (p) }> (both)
          last = SequenceAt (s, end)
        }""",
        end=-1,
    )
    check(proto, {"x": normal(2), "y": normal(4, 3)})


APPENDING = model(
    """(float[n] x, int64 trips) => (float[?,n] y) {
      empty = SequenceEmpty ()
      s = Loop (trips, "", empty) <body = b (int64 i, bool c, seq(float[n]) past) => (bool d, seq(float[n]) all) {
        d = Identity (c)
        is_first = Equal (i, zero)
        next = If (is_first) <
          then_branch = t () => (float[n] r) { r = Identity (x) },
          else_branch = e () => (float[n] r) { last = SequenceAt (past, end)  r = Add (last, x) }>
        all = SequenceInsert (past, next)
      }>
      y = ConcatFromSequence <axis = 0, new_axis = 1> (s)
    }""",
    zero=0,
    end=-1,
)


def test_a_loop_that_builds_a_sequence():
    check(APPENDING, {"x": normal(3), "trips": np.array(9)}, {"x": normal(0), "trips": np.array(2)})


def test_appending_takes_constant_time():
    """Copying the sequence in each iteration would move 200 GB."""
    executable, start = build(APPENDING, threads=1), time.process_time()
    (y,) = executable.run({"x": np.ones(1000, "float32"), "trips": np.array(10000)})
    assert time.process_time() - start < 5
    assert np.array_equal(y[:, -1], np.arange(1, 10001))


def test_optionals():
    proto = model("""(optional(float[n]) x, float[2] y, bool c) => (float[?] a, optional(float[2]) b) {
      has = OptionalHasElement (x)
      a = If (has) <then_branch = t () => (float[?] r) { r = OptionalGetElement (x) },
                    else_branch = e () => (float[?] r) { r = Neg (y) }>
      b = If (c) <then_branch = u () => (optional(float[2]) r) { r = Optional (y) },
                  else_branch = v () => (optional(float[2]) r) { r = Optional <type: type_proto = float[2]> () }>
    }""")
    y = normal(2)
    check(proto, {"x": normal(5), "y": y, "c": np.array(True)}, {"x": None, "y": y, "c": np.array(False)})
    assert_same(build(proto).run({"y": y, "c": True}), [-y, y])


def test_an_empty_optional_has_no_element():
    executable = build(model("(optional(seq(float[2])) x) => (seq(float[2]) y) { [get] y = OptionalGetElement (x) }"))
    with pytest.raises(glow.GlowError, match=r"node 'get'.*empty"):
        executable.run({"x": None})
    assert_same(executable.run({"x": [normal(2)]}), [[normal(2)]])
