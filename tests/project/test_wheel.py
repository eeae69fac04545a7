"""The built wheel is pure Python, complete, and trains away from the checkout."""

import os
import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).parents[2]
TRAIN = """
import sys, mutagrad as torch
layer, x = torch.nn.Conv2d(1, 2, 3), torch.ones(4, 1, 8, 8)
optimizer, losses = torch.optim.SGD(layer.parameters(), lr=0.01), []
for _ in range(10):
    losses.append(layer(x).square().mean())
    optimizer.zero_grad(), losses[-1].backward(), optimizer.step()
assert losses[-1] < losses[0] and "torch" not in sys.modules
print(torch.__file__)
"""


def test_the_wheel(tmp_path):
    subprocess.run([sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, ROOT], check=True)
    (wheel,) = tmp_path.glob("mutagrad-*-py3-none-any.whl")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(tmp_path / "site")
    (metadata,) = tmp_path.glob("site/*.dist-info/METADATA")
    required = [
        line for line in metadata.read_text().splitlines() if line.startswith("Requires-Dist") and "extra" not in line
    ]
    assert required and not any("torch" in line for line in required)
    assert all(
        (tmp_path / "site/mutagrad" / name).exists() for name in ("py.typed", "core/methods.pyi", "viz/page.html")
    )
    assert (tmp_path / "site/mutagrad/alias/site/torch-2.13.0.dist-info/METADATA").exists()
    assert "mutagrad = mutagrad.cli:main" in metadata.with_name("entry_points.txt").read_text()
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    done = subprocess.run([sys.executable, "-c", TRAIN], cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.stdout.startswith(str(tmp_path / "site")), done.stderr
