import numpy as np
import pytest

from glow import GlowError
from oracle import build, check, model


def vectorizer(mode, indexes="4, 0, 1, 3, 2"):
    return model(f"""(int32[N, L] x) => (float[N, 5] y) {{
        y = TfIdfVectorizer<mode = "{mode}", min_gram_length = 1, max_gram_length = 3, max_skip_count = 1,
            pool_int64s = [0, 2, 0, 1, 2, 2, 1, 0, 1], ngram_counts = [0, 2, 6], ngram_indexes = [{indexes}],
            weights = [0.5, 2.0, 3.0, 4.0, 5.0]>(x)
    }}""")


@pytest.mark.parametrize(("mode", "level"), [("IDF", 0), ("TFIDF", 2)])
def test_weighted_counts(mode, level):
    tokens = np.random.default_rng(0).integers(0, 3, (3, 30)).astype("int32")
    check(vectorizer(mode), {"x": tokens}, {"x": tokens[:, :2]}, {"x": tokens[:1, :0]}, levels=[level])


def test_pool_must_match_its_indexes():
    with pytest.raises(GlowError, match="one of ngram_indexes for each"):
        build(vectorizer("TF", "4, 0"))
