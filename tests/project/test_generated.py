"""Files that a tool writes are current, and type checkers see what they are for."""

import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("tool", ["stubs", "in_place_table", "compatibility"])
def test_a_generated_file_is_current(tool):
    # In a process of its own, where no test has declared ops or loaded modules.
    script = f"import {tool}; print(*(path for path, text in {tool}.files().items() if path.read_text() != text))"
    done = subprocess.run([sys.executable, "-c", script], cwd=ROOT / "tools", capture_output=True, text=True)
    assert (done.returncode, done.stdout.strip()) == (0, ""), f"run tools/{tool}.py\n{done.stderr}"


def test_a_type_checker_knows_the_methods(tmp_path):
    program = "import mutagrad as torch\nreveal_type(torch.ones(2).tanh_().sum(dim=0).numel())\ntorch.ones(2).tanhh()"
    (path := tmp_path / "program.py").write_text(program)
    output = subprocess.run([sys.executable, "-m", "mypy", path], cwd=ROOT, capture_output=True, text=True).stdout
    assert 'int"' in output and 'has no attribute "tanhh"' in output and "Found 1 error" in output
