"""The examples, and the code in the README and the docs, run and print what the pages say."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# A block of Python, and the block of text right after it, if any, which is its output.
BLOCK = re.compile(r"^```python\n(.*?)^```\n(?:\n```text\n(.*?)^```)?", re.MULTILINE | re.DOTALL)
RUNNER = """
import sys, warnings
names = {}
warnings.showwarning = lambda message, category, *rest: print(f"{category.__name__}: {message}")
for name in sys.argv[1:]:
    try:
        exec(compile(open(name).read(), name.partition("/")[2], "exec"), names)
    except Exception as error:
        print(f"{type(error).__name__}: {error}")
    print(end="\\f")
"""


@pytest.mark.parametrize(
    "page", [page for page in PAGES if "```python" in page.read_text()], ids=lambda page: page.name
)
def test_a_pages_code(page, tmp_path):
    blocks, files = BLOCK.findall(page.read_text()), []
    for number, (code, _) in enumerate(blocks):
        name = re.match(r"(?:# (\w+\.py))?", code)[1] or f"block{number}.py"
        (tmp_path / name).write_text(code)
        files.append(f"./{name}")
    done = subprocess.run([sys.executable, "-c", RUNNER, *files], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    for (code, expected), output in zip(blocks, done.stdout.split("\f")[:-1], strict=True):
        assert output == expected if expected else not re.search(r"^\w*(Error|Warning):", output, re.MULTILINE), (
            code + output
        )


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_links(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def example(name, *arguments):
    command = [sys.executable, ROOT / "examples" / f"{name}.py", *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def test_the_digits_are_learnt():
    assert float(re.search(r"([\d.]+)%", example("digits"))[1]) >= 97


def test_the_simulator_is_fitted(tmp_path):
    error = float(re.search(r"speed: (\d\.\d+)", example("simulator", tmp_path / "plot.png"))[1])
    assert error < 0.03 and (tmp_path / "plot.png").stat().st_size  # it starts at 0.15
