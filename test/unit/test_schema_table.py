import runpy

from oracle import ROOT


def test_the_table_is_what_the_script_writes():
    script = runpy.run_path(ROOT / "scripts" / "generate_onnx_schemas.py")
    assert script["TABLE"].read_text() == script["table"]()
