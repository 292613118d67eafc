import subprocess
import sys

from oracle import ROOT


def test_the_operator_page_is_current():
    """In a new process, which no other test has defined operators in."""
    program = "import generate_tflite_table as table; print(table.page(), end='')"
    made = subprocess.run([sys.executable, "-c", program], cwd=ROOT / "scripts", capture_output=True, text=True)
    assert made.stdout == (ROOT / "docs" / "tflite-operators.md").read_text(), f"run `make docs`\n{made.stderr}"
