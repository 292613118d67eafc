import re
import runpy

import oracle
from glow.passes.manager.registry import FOLDERS


def test_the_page_is_current():
    script = runpy.run_path(str(oracle.ROOT / "scripts/generate_reference.py"))
    assert script["PAGE"].read_text() == script["page"](), "run `make docs`"


def test_every_pass_in_the_source_is_registered():
    for folder, names in FOLDERS.items():
        sources = (oracle.ROOT / folder.replace(".", "/")).glob("*.py")
        passes = [path for path in sources if re.search(r'\n    name = "[a-z-]+"', path.read_text())]
        assert {path.stem.replace("_", "-") for path in passes} == set(names)
