"""Starting and ending communication, making groups, and asking about ranks."""

from __future__ import annotations

import os
from collections.abc import Iterable
from datetime import timedelta
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from ..backends import settings
from ..core.devices import DeviceLike, check_device
from ..core.lines import warn
from . import ending, environment, transfers
from . import job as jobs
from .errors import DistError
from .process_group import ProcessGroup
from .work import seconds_of

default_pg_timeout = timedelta(minutes=30)
Group = ProcessGroup | int | None  # None is the world, and an integer is `NON_GROUP_MEMBER`
_groups: list[ProcessGroup] = []  # the world comes first


class Backend(str):
    """The name of one of PyTorch's transports. Whichever is asked for, the transport is MPI."""

    GLOO, NCCL, MPI, UCC = "gloo", "nccl", "mpi", "ucc"

    def __new__(cls, name: str) -> Backend:
        if not isinstance(name, str):
            raise ValueError(f"Backend name must be a string, but got: {name!r}")
        if not all(map(is_backend_available, name.split(","))):
            raise ValueError(f"Invalid backend: '{name}'. Use gloo, nccl or mpi, which all mean MPI.")
        return super().__new__(cls, name.lower())


class GroupMember:
    """`WORLD` is the group of all ranks, once there is one."""

    WORLD: ProcessGroup | None = None
    NON_GROUP_MEMBER = -100


group = GroupMember


def is_available() -> bool:
    """Whether this package's names exist, which they do with or without MPI."""
    return True


def is_backend_available(backend: str) -> bool:
    """Whether `init_process_group` accepts this name."""
    return backend.lower().rpartition(":")[2] in (Backend.GLOO, Backend.NCCL, Backend.MPI, Backend.UCC)


def is_nccl_available() -> bool:
    """False, since scripts take it to mean that there is a GPU. `init_process_group` accepts the name all the same."""
    return False


is_gloo_available = is_mpi_available = is_available


def is_initialized() -> bool:
    """Whether there is a process group."""
    return GroupMember.WORLD is not None


def is_torchelastic_launched() -> bool:
    """Whether `mutagrad run --nproc` or `torchrun` started this process."""
    return "TORCHELASTIC_RUN_ID" in os.environ


def refuse_options(function: str, **options: Any) -> None:
    """Raise for the first of these arguments that was given."""
    for name, value in options.items():
        if value is not None and value is not False:
            raise NotImplementedError(f"{function}() does not support the argument '{name}'")


def _number(name: str, given: int, query: dict[str, str]) -> int | None:
    found = given if given != -1 else query.get(name) or os.environ.get(name.upper())
    return None if found is None else int(found)


def init_process_group(
    backend: str | None = None,
    init_method: str | None = None,
    timeout: timedelta | None = None,
    world_size: int = -1,
    rank: int = -1,
    store: None = None,
    group_name: str = "",
    pg_options: None = None,
    device_id: DeviceLike = None,
) -> None:
    """Join the other ranks. `timeout` limits this wait, and each later one.

    Under an MPI launcher, that decides the ranks. Otherwise the processes on this machine that name the same
    `init_method`, or the same MASTER_PORT, find each other. No port is opened and no file is made there.
    """
    if is_initialized():
        raise ValueError("trying to initialize the default process group twice!")
    refuse_options("init_process_group", store=store, pg_options=pg_options)
    check_device(device_id)
    backend, seconds = Backend(backend or Backend.GLOO), seconds_of(default_pg_timeout if timeout is None else timeout)
    url = urlsplit(init_method or "env://")
    if url.scheme not in ("env", "tcp", "file"):
        raise ValueError(f"init_method must start with env://, tcp:// or file://, but is {init_method!r}")
    address = {"env": os.environ.get("MASTER_PORT"), "tcp": url.port, "file": os.path.abspath(url.path)}[url.scheme]
    query = dict(parse_qsl(url.query))
    place, size = _number("rank", rank, query), _number("world_size", world_size, query)
    if (size is not None and size < 1) or (place is not None and not 0 <= place < (size or place + 1)):
        raise ValueError(f"the rank must be at least 0 and less than world_size, but they are {place} and {size}")
    job = jobs.join(place, size, f"{address} {group_name}", seconds)
    ending.watch(job)
    if place not in (None, job.rank) or size not in (None, job.size):
        raise DistError(
            f"init_process_group was given rank={place} and world_size={size}, by its arguments or by RANK and "
            f"WORLD_SIZE, but this process is rank {job.rank} of {job.size} in its MPI job. Leave both out."
        )
    everyone = ProcessGroup(job, job.control, range(job.size), 0, backend, seconds)
    _groups[:] = [everyone.duplicate("init_process_group")]
    GroupMember.WORLD = _groups[0]
    _settle_in(job)


def _settle_in(job: jobs.Job) -> None:
    """Do what `torchrun` would have done, for a rank that it did not start."""
    place = {"RANK": job.rank, "WORLD_SIZE": job.size, "LOCAL_RANK": job.local_rank, "LOCAL_WORLD_SIZE": job.local_size}
    environment.publish(place)
    if "OMP_NUM_THREADS" not in os.environ and settings.threads() == settings.usable_cores():
        settings.set_threads(max(settings.usable_cores() // job.ranks_on_these_cores, 1))


def resolve(group: Group) -> ProcessGroup | None:
    """The group that an argument means, or None on a rank that is not in it."""
    if GroupMember.WORLD is None:
        raise ValueError("Default process group has not been initialized, please make sure to call init_process_group.")
    if group is None or isinstance(group, ProcessGroup):
        return group or GroupMember.WORLD
    if group != GroupMember.NON_GROUP_MEMBER:
        raise TypeError(f"expected a process group, but got {group!r}")
    return None


def own(group: Group) -> ProcessGroup:
    """The group that an argument means, which this rank must be in."""
    if (found := resolve(group)) is None:
        raise ValueError(f"rank {get_rank()} is not part of the given group")
    return found


def taking_part(group: Group, function: str) -> ProcessGroup | None:
    """The group for a call that ranks outside it skip, with a warning."""
    if (found := resolve(group)) is None:
        warn(f"Running {function} on global rank {get_rank()} which does not belong to the given group.")
    else:
        found.check_usable()
    return found


def destroy_process_group(group: Group = None) -> None:
    """End the use of a group, or by default of all. `init_process_group` may then be called again."""
    if (found := resolve(group)) is not None:
        for each in list(_groups) if found is GroupMember.WORLD else [found]:
            if each.destroyed:
                raise ValueError("Invalid process group specified: it has been destroyed already")
            _groups.remove(each)
            each.release()
        GroupMember.WORLD = next(iter(_groups), None)


def new_group(
    ranks: Iterable[int] | None = None,
    timeout: timedelta | None = None,
    backend: str | None = None,
    pg_options: None = None,
    use_local_synchronization: bool = False,
    group_desc: str | None = None,
    device_id: DeviceLike = None,
    sort_ranks: bool = True,
) -> ProcessGroup | int:
    """A group of some ranks. Every rank must call this, and those outside it get `NON_GROUP_MEMBER`."""
    world = own(None)
    refuse_options("new_group", pg_options=pg_options, use_local_synchronization=use_local_synchronization)
    check_device(device_id)
    name, seconds = Backend(backend or world.backend), world.seconds if timeout is None else seconds_of(timeout)
    members = [int(rank) for rank in (world.ranks if ranks is None else sorted(ranks) if sort_ranks else ranks)]
    if len(set(members)) < len(members) or not set(members) <= set(world.ranks):
        raise ValueError(f"the new group's ranks must be distinct, and in range({world.size()}), but are {members}")
    key = hash((world.next_key(), *members))
    lists = world.run("new_group", transfers.all_gather_objects(world.comm, members))
    for rank, theirs in enumerate(lists):
        if others := [other for other in theirs if rank in theirs and lists[other] != theirs]:
            raise DistError(f"new_group was given {theirs} on rank {rank}, but {lists[others[0]]} on rank {others[0]}")
    inside = world.rank() in members
    # This call blocks, which is safe now that every rank is known to be making it.
    comm = (
        world.comm.Split(min(members), members.index(world.rank()))
        if inside
        else world.comm.Split(jobs.mpi().UNDEFINED)
    )
    if not inside:
        return GroupMember.NON_GROUP_MEMBER
    _groups.append(ProcessGroup(world.job, comm, members, key, name, seconds))
    return _groups[-1]


def get_rank(group: Group = None) -> int:
    """This process's place in the group, or -1 if it is not in it."""
    return -1 if (found := resolve(group)) is None else found.rank()


def get_world_size(group: Group = None) -> int:
    """How many ranks the group has, or -1 if this process is not in it."""
    return -1 if (found := resolve(group)) is None else found.size()


def get_backend(group: Group = None) -> str:
    """The backend that the group was asked to use."""
    return own(group).backend


def get_process_group_ranks(group: Group) -> list[int]:
    """The global ranks of the group's members."""
    return list(own(group).ranks)


def get_global_rank(group: Group, group_rank: int) -> int:
    """The global rank of the member at a place in the group."""
    found = own(group)
    return found.ranks[place_of(found, None, group_rank)]


def get_group_rank(group: Group, global_rank: int) -> int:
    """The place in the group of a global rank."""
    return place_of(own(group), global_rank, None)


def place_of(group: ProcessGroup, global_rank: int | None, group_rank: int | None, default: int | None = None) -> int:
    """The place in the group of a rank that was named in either way. `default` is a global rank."""
    if group_rank is not None:
        if global_rank is not None:
            raise ValueError("Can't specify both group_rank and global_rank")
        if not 0 <= group_rank < group.size():
            raise ValueError(f"Group rank {group_rank} is not part of the group, which has {group.size()} ranks")
        return int(group_rank)
    if (rank := default if global_rank is None else global_rank) is None:
        raise ValueError("Must specify global_rank or group_rank")
    if rank not in group.ranks:
        raise ValueError(f"Global rank {rank} is not part of the group, whose ranks are {group.ranks}")
    return group.ranks.index(rank)
