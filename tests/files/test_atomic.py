"""`save` to a path replaces the file in one step, or not at all."""

import errno
import os
import signal
import subprocess
import sys

import pytest
from files.exchange import loaded

import mutagrad


@pytest.fixture
def path(tmp_path):
    mutagrad.save("old", tmp_path / "x.pt")
    return tmp_path / "x.pt"


@pytest.mark.parametrize("crash", [False, True], ids=["full disk", "crash"])
def test_a_write_that_stops_half_way(path, crash):
    script = f"""
import resource, signal, sys
from mutagrad import save, zeros
signal.signal(signal.SIGXFSZ, signal.{"SIG_DFL" if crash else "SIG_IGN"})
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, (10**5, 10**5))
try:
    save(zeros(10**5), sys.argv[1])
except OSError as error:
    sys.exit(error.errno)
"""
    status = subprocess.run([sys.executable, "-c", script, path], check=False).returncode
    assert status == (-signal.SIGXFSZ if crash else errno.EFBIG)
    assert mutagrad.load(path) == "old"
    assert crash or os.listdir(path.parent) == ["x.pt"]


def test_an_object_that_cannot_be_pickled(path):
    with pytest.raises(TypeError):
        mutagrad.save([mutagrad.ones(1), sys], path)
    assert mutagrad.load(path) == "old"
    assert os.listdir(path.parent) == ["x.pt"]


def test_links_and_permissions_stay(path):
    (plain := path.with_name("plain")).touch()
    assert path.stat().st_mode == plain.stat().st_mode
    path.chmod(0o640)
    (link := path.with_name("link.pt")).symlink_to(path.name)
    mutagrad.save("new", link)
    assert link.is_symlink() and mutagrad.load(path) == "new"
    assert path.stat().st_mode & 0o777 == 0o640
    path.unlink()
    mutagrad.save("again", link)
    assert mutagrad.load(path) == "again"


def test_a_read_only_file_is_refused(path, monkeypatch):
    monkeypatch.setattr(os, "access", lambda path, mode: False)  # root may write to anything
    with pytest.raises(PermissionError, match=r"x\.pt"):
        mutagrad.save("new", path)
    assert mutagrad.load(path) == "old"


def test_odd_paths(tmp_path):
    mutagrad.save(1, tmp_path / ("x" * 255))
    for folder in tmp_path, f"{tmp_path}/":
        with pytest.raises(IsADirectoryError):
            mutagrad.save(1, folder)


def test_a_pipe_is_written_directly(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with open(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        mutagrad.save("through", pipe)
        assert loaded(reader.read()) == "through"
    assert pipe.is_fifo()


def test_a_descriptor_is_written_directly(path):
    """As when /dev/stdout has been redirected to a file."""
    with path.open("r+b") as file:
        (link := path.with_name("stdout")).symlink_to(f"/dev/fd/{file.fileno()}")
        mutagrad.save("new", link)
        assert mutagrad.load(file) == "new"
