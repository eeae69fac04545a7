import importlib.metadata
import os
import re
import subprocess
import sys
import sysconfig
import tomllib
import venv
from pathlib import Path

import pytest
from packaging.requirements import Requirement

import mutagrad

ROOT = Path(__file__).parents[2]


def distributions(requirements, follow=True):
    """The installed distributions that pip would take for these."""
    for requirement in map(Requirement, requirements):
        found = importlib.metadata.distribution(requirement.name)
        assert found.version in requirement.specifier
        yield found
        needs = [Requirement(line) for line in found.requires or ()] if follow else []
        yield from distributions(str(need) for need in needs if not need.marker or need.marker.evaluate({"extra": ""}))


@pytest.fixture(scope="session")
def bare_python(tmp_path_factory):
    """A Python without PyTorch. It has mutagrad[viz], joblib, and what the docs' recipe installs."""
    folder = tmp_path_factory.mktemp("without PyTorch")
    venv.create(folder, symlinks=True)
    site = Path(sysconfig.get_path("purelib", "venv", {"base": folder}))
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    wanted = [*distributions([*project["dependencies"], *project["optional-dependencies"]["viz"], "joblib"])]
    for no_deps, names in re.findall(r"^pip install (--no-deps )?(.*)", (ROOT / "docs/alias.md").read_text(), re.M):
        wanted += distributions(names.split(), follow=not no_deps)
    places = {each.locate_file(top) for each in wanted for top in {file.parts[0] for file in each.files}}
    for place in places:
        if place.name not in ("..", "__pycache__"):
            (site / place.name).symlink_to(place)
    (site / "mutagrad").symlink_to(Path(mutagrad.__file__).parent)
    assert not (site / "torch").exists()
    return folder / "bin/python"


@pytest.fixture(params=["with PyTorch", "without PyTorch"])
def python(request):
    return sys.executable if request.param == "with PyTorch" else request.getfixturevalue("bare_python")


@pytest.fixture
def command(tmp_path):
    """Runs `mutagrad ...` in a new folder, with `script` as script.py there, and checks its exit status."""

    def run(*arguments, script=None, python=sys.executable, status=0, **environment):
        if script is not None:
            (tmp_path / "script.py").write_text(script)
        done = subprocess.run(
            [python, "-m", "mutagrad", *arguments],
            cwd=tmp_path,
            env=os.environ | {"OMP_NUM_THREADS": "1"} | environment,
            capture_output=True,
            text=True,
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done

    return run
