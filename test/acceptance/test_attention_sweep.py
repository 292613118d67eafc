"""The options of the attention operators in `com.microsoft`, against ONNX Runtime, on symbolic sizes."""

import itertools

import numpy as np
import pytest
from microsoft_models import model_for

from oracle import assert_close, build, normal, reference

HEADS, DEPTH = 2, 4
MASKS = ("none", "ends", "keys", "queries and keys", "ends and starts")
"""MultiHeadAttention lacks the last."""


def mask_of(kind, batch, length, total):
    """The first key that counts is not always the first, so that a causal query may see only padding."""
    rng = np.random.default_rng(total)
    ends = rng.integers(1, total + 1, batch)
    return {
        "none": None,
        "ends": np.int32(ends),
        "ends and starts": np.int32([*ends, *rng.integers(0, ends)]),
        "keys": np.int32(rng.random((batch, total)) < 0.7),
        "queries and keys": np.int32(rng.random((batch, length, total)) < 0.7),
    }[kind]


def check(operator, operand_lists, outputs, level, **attributes):
    """Scores that are masked keep few bits, so the tolerance is wide."""
    proto, feeds = model_for(operator, operand_lists, outputs, **attributes)
    executable = build(proto, threads=1, opt_level=level)
    for feed in feeds:
        assert_close(executable.run(feed), reference(proto, feed), tolerance=2e-3)


def options(*choices):
    """Every combination, at the two levels in turn."""
    return [(*chosen, 2 * (bin(n).count("1") % 2)) for n, chosen in enumerate(itertools.product(*choices))]


@pytest.mark.parametrize(
    ("mask", "keys", "causal", "is_tuned", "level"),
    options(MASKS[:-1], ("new", "split", "past"), (0, 1), (False, True)),
)
def test_multi_head_attention(mask, keys, causal, is_tuned, level):
    def operands(batch, length, new, past):
        past = past if keys == "past" else 0
        shape = (batch, HEADS, new, DEPTH) if keys == "split" else (batch, new, HEADS * DEPTH)
        bias = normal(3 * HEADS * DEPTH) if is_tuned else None
        scores = normal(1, HEADS, length, past + new) if is_tuned else None
        cache = [normal(batch, HEADS, past, DEPTH, seed=n) for n in (0, 1)] if keys == "past" else []
        padding = mask_of(mask, batch, length, past + new)
        q = normal(batch, length, HEADS * DEPTH, seed=2)
        return [q, normal(*shape), normal(*shape, seed=1), bias, padding, scores, *cache]

    sizes = itertools.product((1, 3), (1, 2, 5), (1, 2, 6), (0, 3))
    tuning = {"scale": 0.3, "mask_filter_value": -2.0} if is_tuned else {}
    lists, outputs = [operands(*size) for size in sizes], 3 if keys == "past" else 1
    check("MultiHeadAttention", lists, outputs, level, num_heads=HEADS, unidirectional=causal, **tuning)


@pytest.mark.parametrize(
    ("mask", "has_past", "causal", "is_tuned", "level"), options(MASKS, (False, True), (0, 1), (False, True))
)
def test_attention(mask, has_past, causal, is_tuned, level):
    def operands(batch, length, past):
        past = past if has_past else 0
        cache = normal(2, batch, HEADS, past, DEPTH) if has_past else None
        scores = normal(batch, 1, length, length) if is_tuned and not has_past else None
        padding = mask_of(mask, batch, length, past + length)
        return [normal(batch, length, 6), normal(6, 24) / 3, normal(24), padding, cache, scores]

    tuning = {"scale": 0.3, "mask_filter_value": -2.0} if is_tuned else {}
    tuning |= {"qkv_hidden_sizes": [6, 6, 12]} if is_tuned and not has_past else {}
    lists = [operands(*size) for size in itertools.product((1, 3), (1, 2, 5), (0, 3))]
    check("Attention", lists, 1 + has_past, level, num_heads=HEADS, unidirectional=causal, **tuning)


ROTATIONS = ({}, {"do_rotary": 1}, {"do_rotary": 1, "rotary_interleaved": 1})
STEPS = [(5, 0, [4, 4], 5), (5, 0, [4, 2], 5), (4, 8, [3, 1], 4), (1, 0, [0], 1), (1, 5, [5, 3], 6)]
STEPS += [(1, 9, [5, 0, 2], 6), (3, 9, [6], 7), (3, 4, [6], 7)]
"""The new tokens, the room in the cache, each row's last position, and the longest row's length."""


@pytest.mark.parametrize(
    ("is_packed", "rotation", "window", "is_tuned", "level"),
    options((False, True), ROTATIONS, (-1, 1, 3), (False, True)),
)
def test_group_query_attention(is_packed, rotation, window, is_tuned, level):
    def operands(length, room, lasts, total):
        widths = [256, None, None] if is_packed else [128, 64, 64]
        heads = [width and normal(len(lasts), length, width, seed=n) for n, width in enumerate(widths)]
        cache = [normal(len(lasts), 2, room, 32, seed=n) for n in (0, 1)]
        tables = [normal(16, 8 if is_tuned else 16, seed=n) for n in (0, 1)] if rotation else []
        return [*heads, *cache, np.int32(lasts), np.int32([total]), *tables]

    tuning = {"scale": 0.3, "softcap": 2.0} if is_tuned else {}
    attributes = {"num_heads": 4, "kv_num_heads": 2, "local_window_size": window, **rotation, **tuning}
    check("GroupQueryAttention", [operands(*step) for step in STEPS], 3, level, **attributes)
