"""A failure in one rank ends the job, with a status and a message, and leaves nothing running."""

import signal
import sys
from datetime import timedelta

import pytest
from distributed.jobs import finished, mpiexec, nproc, run, started

import mutagrad.distributed as dist

RAISED = "[rank1]: ValueError: no such data\nmutagrad: rank 1 raised ValueError"
DIFFER = "Where rank 0 has the trained parameter 'weight', float32[2, 2], rank 1 has"
ENDED = "rank 1 has ended, but rank 0 is waiting in the backward pass"


@pytest.mark.parametrize(
    ("failure", "pastime", "status", "message"),
    [
        ("raises", "trains", 1, RAISED),
        ("raises_with_a_thread", "sleeps", 1, RAISED),
        ("raises_early", "trains", 1, "rank 1 exited with status 1"),
        ("is_killed", "trains", 137, "rank 1 was killed by signal 9"),
        ("exits_with_3", "sleeps", 3, "rank 1 exited with status 3"),
        ("exits_with_0", "trains", 1, ENDED),
        ("differs", "trains", 1, DIFFER),
    ],
)
def test_under_nproc(failure, pastime, status, message):
    done = run(nproc(2), "failing.py", failure, pastime)
    assert done.returncode == status and message in done.stderr, done.stderr


@pytest.mark.parametrize(
    ("failure", "pastime", "message"),
    [
        ("raises", "sleeps", RAISED),
        ("raises_early", "trains", RAISED),
        ("exits_early", "trains", "a rank has ended, but rank 0 is waiting in init_process_group"),
        ("is_killed", "trains", "because another rank has died"),
        ("exits_with_1", "trains", ENDED),
        ("differs", "trains", DIFFER),
    ],
)
def test_under_mpiexec(failure, pastime, message):
    done = run(mpiexec(2), "failing.py", failure, pastime)
    assert done.returncode > 0 and message in done.stderr, done.stderr


@pytest.mark.parametrize(
    ("failure", "parent", "message"),
    [
        ("raises", "spawn", "Process 1 terminated with the following error"),
        ("is_killed", "unwatched", "another rank has failed or was killed"),
    ],
)
def test_in_child_processes(failure, parent, message):
    done = run([sys.executable], "failing.py", failure, "trains", parent)
    assert done.returncode == 1 and message in done.stderr, done.stderr


@pytest.mark.parametrize(("number", "status"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_a_signal_to_the_launcher_ends_every_rank(number, status):
    with started(nproc(2), "failing.py", "waits", "trains") as job:
        assert job.stdout.readline() == job.stdout.readline() == "ready\n"
        job.send_signal(number)
        assert finished(job).returncode == status


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"backend": "pigeon"}, ValueError, "Invalid backend"),
        ({"timeout": 30}, TypeError, "timedelta"),
        ({"init_method": "localhost"}, ValueError, "must start with env://"),
        ({"rank": 2, "world_size": 2}, ValueError, "less than world_size"),
        ({"world_size": 2}, ValueError, "the variable RANK"),
        ({"store": object()}, NotImplementedError, "'store'"),
        ({"rank": 0, "world_size": 3, "timeout": timedelta(seconds=0.1)}, dist.DistError, r"for ranks \[1, 2\]"),
        ({"rank": 1, "world_size": 3, "timeout": timedelta(seconds=0.1)}, dist.DistError, "for rank 0"),
    ],
)
def test_a_job_that_cannot_start(arguments, error, message, monkeypatch, tmp_path):
    monkeypatch.setenv("MASTER_PORT", str(tmp_path))  # which keeps tests that run at once apart
    with pytest.raises(error, match=message):
        dist.init_process_group(**arguments)
    assert not dist.is_initialized()
