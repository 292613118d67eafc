"""Counting n-grams of integer tokens."""

import functools
import operator
from collections.abc import Sequence

import numpy as np

from glow.dialects.index import Dim, maximum, minimum
from glow.operators.registry import lowers, standard
from glow.operators.scalars import FLOAT32, INT64, Scalar
from glow.operators.tensor import Tensor, broadcast_to, concatenate, constant, full, reduce, require_shape
from glow.support.arrays import Array
from glow.support.errors import ModelError


def _occurrences(tokens: Tensor, grams: Array, stride: int) -> Tensor:
    """How often each row of `grams` occurs in each row of the tokens, with its items `stride` apart."""
    count, length = grams.shape
    table, starts = constant(grams), maximum(tokens.shape[1] - (length - 1) * stride, 0)
    windows = [tokens.slice(1, minimum(item * stride, tokens.shape[1]), starts) for item in range(length)]

    def is_match(row: Dim, gram: Dim, start: Dim) -> Scalar:
        items = (window[row, start].equals(table[gram, item]) for item, window in enumerate(windows))
        matches: Scalar = functools.reduce(operator.and_, items)
        return matches.astype(FLOAT32)

    return reduce([tokens.shape[0], count], [starts], is_match)


@lowers("TfIdfVectorizer")
def tf_idf(
    x: Tensor,
    *,
    mode: str,
    pool_int64s: Sequence[int] | None,
    ngram_counts: Sequence[int],
    ngram_indexes: Sequence[int],
    min_gram_length: int,
    max_gram_length: int,
    max_skip_count: int,
    weights: Sequence[float] | None,
) -> Tensor:
    """The pool holds the 1-grams, then the 2-grams and so on, and `ngram_counts` says where each length starts."""
    pool = np.array(pool_int64s or [], INT64)
    groups = list(enumerate(np.split(pool, ngram_counts)[1:], 1))
    if any(group.size % n for n, group in groups) or sum(g.size // n for n, g in groups) != len(ngram_indexes):
        raise ModelError("needs a pool of whole n-grams, with one of ngram_indexes for each")
    if mode not in ("TF", "IDF", "TFIDF") or min(ngram_indexes, default=-1) < 0:
        raise ModelError("needs the mode TF, IDF or TFIDF, and ngram_indexes that are not negative")
    tokens = (x.reshape([1, *x.shape]) if x.rank == 1 else x).astype(INT64)
    require_shape(tokens, [None, None])
    columns = []
    for length, group in groups:
        grams = group.reshape(-1, length)
        counts = full([tokens.shape[0], len(grams)], 0, FLOAT32)
        if min_gram_length <= length <= max_gram_length:
            for stride in range(1, 2 if length == 1 else max_skip_count + 2):
                counts += _occurrences(tokens, grams, stride)
        columns.append(counts.minimum(1) if mode == "IDF" else counts)
    scores = concatenate(columns, 1)
    if weights and mode != "TF":
        scores *= broadcast_to(constant(np.array(weights, FLOAT32)), scores.shape)
    places = broadcast_to(constant(np.array(ngram_indexes, INT64)), scores.shape)
    zeros = full([tokens.shape[0], max(ngram_indexes) + 1], 0, FLOAT32)
    result = standard("ScatterElements", zeros, places, scores, axis=1, reduction="add")
    return result.reshape(result.shape[2 - x.rank :])
