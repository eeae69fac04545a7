"""Running the scripts in `programs` as jobs. Each has a time limit, and must leave no process behind."""

import os
import shutil
import subprocess
import sys
import sysconfig
import uuid
from contextlib import contextmanager
from pathlib import Path

import psutil

PROGRAMS = Path(__file__).with_name("programs")
LIMIT = 120  # seconds, on a crowded machine. The default timeout of a collective is 30 minutes
MPIEXEC = shutil.which("mpiexec.gforker", path=sysconfig.get_path("scripts"))
RUN = [sys.executable, "-m", "mutagrad", "run"]
# No port is opened, other than by PyTorch on loopback.
SETTINGS = {"UCX_TLS": "self,sm", "FI_PROVIDER": "shm", "GLOO_SOCKET_IFNAME": "lo", "OMP_NUM_THREADS": "1"}


def nproc(count):
    return [*RUN, "--nproc", str(count)]


def mpiexec(count, python=(sys.executable,)):
    return [MPIEXEC, "-n", str(count), *python]


def marked(mark):
    found = psutil.process_iter(["environ"])
    return [process for process in found if (process.info["environ"] or {}).get("TEST_JOB") == mark]


@contextmanager
def started(launcher, program, *arguments, **variables):
    mark = uuid.uuid4().hex
    environment = {**os.environ, **SETTINGS, **variables, "TEST_JOB": mark}
    command = [*launcher, str(PROGRAMS / program), *map(str, arguments)]
    job = subprocess.Popen(
        command, env={name: value for name, value in environment.items() if value is not None}, text=True,
        stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
    )  # fmt: skip
    try:
        yield job
        _, left = psutil.wait_procs(marked(mark), timeout=10)
        assert [process for process in left if process.status() != psutil.STATUS_ZOMBIE] == []
    finally:
        for process in marked(mark):
            process.kill()


def finished(job):
    output, errors = job.communicate(timeout=LIMIT)
    return subprocess.CompletedProcess(job.args, job.returncode, output, errors)


def run(launcher, program, *arguments, **variables):
    with started(launcher, program, *arguments, **variables) as job:
        return finished(job)


def succeed(launcher, program, *arguments, **variables):
    done = run(launcher, program, *arguments, **variables)
    assert (done.returncode, done.stderr) == (0, ""), done.stderr
    return done.stdout
