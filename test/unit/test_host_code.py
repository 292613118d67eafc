import hashlib
import json

from oracle import ROOT


def test_the_compiled_host_code_is_that_of_its_source():
    """If this fails, run scripts/generate_host_code.py."""
    recorded = json.loads((ROOT / "runtime" / "host.json").read_text())["source_sha256"]
    assert recorded == hashlib.sha256((ROOT / "runtime" / "host.ll").read_bytes()).hexdigest()
