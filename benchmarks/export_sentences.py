"""Tokenizes real sentences for MiniLM: those of Python's language reference, which ships with the interpreter.

Usage: export_sentences.py OUT.npz

Needs transformers. The arrays have a row for each sentence, padded to one length.
"""

import re
import sys
from pydoc_data.topics import topics

import numpy as np
import transformers as hf

COUNT, LENGTH = 128, 48
SENTENCE = re.compile(r"(?<=\. )[A-Z][a-z]+(?:,? [a-z]+){7,30}\.")


def main(path: str) -> None:
    text = " ".join(" ".join(topics[name] for name in sorted(topics)).split())
    sentences = list(dict.fromkeys(SENTENCE.findall(text)))
    chosen = [sentences[number * len(sentences) // COUNT] for number in range(COUNT)]
    assert len(set(chosen)) == COUNT
    tokenizer = hf.AutoTokenizer.from_pretrained("Xenova/all-MiniLM-L6-v2")
    np.savez(path, **tokenizer(chosen, max_length=LENGTH, truncation=True, padding="max_length", return_tensors="np"))


if __name__ == "__main__":
    main(sys.argv[1])
