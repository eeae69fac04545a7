"""Messages from one rank to another. Those with the same tag arrive in the order in which they were sent."""

from __future__ import annotations

import pickle
import time
from collections.abc import Callable, Sequence
from datetime import timedelta
from typing import Any

import numpy as np

from ..core.devices import DeviceLike, check_device
from ..core.tensor import Tensor
from .errors import DistError
from .groups import Group, place_of, taking_part
from .job import mpi
from .payloads import as_bytes, describe, storing
from .process_group import ProcessGroup
from .work import Steps, Work, seconds_of

HEADER_BYTES = 16  # a message starts with the name of what it holds: a dtype, or "objects"
BARRIER_TAG = 32767  # the highest that every MPI has


def _start(team: ProcessGroup, label: str, steps: Steps, verb: str, peers: Sequence[int], tag: int) -> Work:
    """A work that is hopeless once each of `peers` has ended, having done no more than this rank has matched."""
    job, theirs = team.job, "recv" if verb == "send" else "offer"

    def quitter() -> int | None:
        for peer in peers:
            if peer not in job.ended or job.ended[peer][team.key, theirs, job.rank] > job.ledger[team.key, verb, peer]:
                return None
        return next(iter(peers), None)

    # Receives with one tag take their messages in order, whereas sends need not wait for each other.
    lane = (team.key, object()) if verb == "send" else (team.key, tag, *peers)
    return Work(job, f"{label} with tag {tag}", steps, lane, team.seconds, quitter)


def _send(team: ProcessGroup, kind: str, data: Any, place: int, tag: int) -> Work:
    peer, message = team.ranks[place], b"".join([kind.encode().ljust(HEADER_BYTES), data])

    def steps() -> Steps:
        yield team.comm.Isend(message, place, tag), len(message)
        team.job.ledger[team.key, "send", peer] += 1

    if peer == team.job.rank or tag < 0:
        raise ValueError("Invalid destination rank: a rank cannot send to itself" if tag >= 0 else "negative tag")
    team.job.ledger[team.key, "offer", peer] += 1
    return _start(team, f"send({kind}) to rank {peer}", steps(), "send", [peer], tag)


class _Arrival:
    """The next message from `place`, or from any rank if that is None."""

    def __init__(self, team: ProcessGroup, kind: str, size: int | None, place: int | None, tag: int) -> None:
        if place == team.rank() or tag < 0:
            raise ValueError("Invalid source rank: a rank cannot receive from itself" if tag >= 0 else "negative tag")
        self.team, self.kind, self.size, self.place, self.tag = team, kind, size, place, tag
        self.status, self.message, self.sender = mpi().Status(), None, -1

    def _has_come(self) -> bool:
        source = mpi().ANY_SOURCE if self.place is None else self.place
        self.message = self.team.comm.Improbe(source, self.tag, self.status)
        return self.message is not None

    def steps(self) -> Steps:
        """They return the message's bytes."""
        yield self._has_come
        assert self.message is not None
        data, self.sender = np.empty(self.status.count, np.uint8), self.team.ranks[self.status.source]
        yield self.message.Irecv(data), data.nbytes
        self.team.job.ledger[self.team.key, "recv", self.sender] += 1
        kind, data = data[:HEADER_BYTES].tobytes().decode().rstrip(), data[HEADER_BYTES:]
        if kind != self.kind or self.size not in (None, data.nbytes):
            wanted = self.kind if self.size is None else f"{self.size} bytes of {self.kind}"
            raise DistError(f"recv expected {wanted}, but rank {self.sender} sent {data.nbytes} bytes of {kind}")
        return data

    def start(self, steps: Steps) -> Work:
        """Run steps that include this arrival's own. The work's value is the sender."""

        def then_sender() -> Steps:
            yield from steps
            return self.sender

        team, place = self.team, self.place
        peers = [rank for rank in team.ranks if rank != team.job.rank] if place is None else [team.ranks[place]]
        label = f"recv({self.kind}) from {'any rank' if place is None else f'rank {peers[0]}'}"
        return _start(team, label, then_sender(), "recv", peers, self.tag)


def _source(team: ProcessGroup, src: int | None, group_src: int | None) -> int | None:
    return None if src is None and group_src is None else place_of(team, src, group_src)


def isend(
    tensor: Tensor, dst: int | None = None, group: Group = None, tag: int = 0, group_dst: int | None = None
) -> Work | None:
    """Begin to send the tensor's present values to rank `dst`."""
    if not (team := taking_part(group, "isend")):
        return None
    describe("send", tensor)
    return _send(team, tensor._array.dtype.name, as_bytes(tensor), place_of(team, dst, group_dst), tag)


def irecv(
    tensor: Tensor, src: int | None = None, group: Group = None, tag: int = 0, group_src: int | None = None
) -> Work | None:
    """Begin to receive into the tensor from rank `src`, or by default from any."""
    if not (team := taking_part(group, "irecv")):
        return None
    describe("recv", tensor)
    arrival = _Arrival(team, tensor._array.dtype.name, tensor.nbytes, _source(team, src, group_src), tag)
    return arrival.start(storing([tensor], arrival.steps()))


def send(
    tensor: Tensor, dst: int | None = None, group: Group = None, tag: int = 0, group_dst: int | None = None
) -> None:
    """Send the tensor to rank `dst`."""
    if work := isend(tensor, dst, group, tag, group_dst):
        work.wait()


def recv(
    tensor: Tensor, src: int | None = None, group: Group = None, tag: int = 0, group_src: int | None = None
) -> int:
    """Receive into the tensor, and return the sender's rank."""
    work = irecv(tensor, src, group, tag, group_src)
    return work.result() if work else -1


def send_object_list(
    object_list: list[Any],
    dst: int | None = None,
    group: Group = None,
    device: DeviceLike = None,
    group_dst: int | None = None,
) -> None:
    """Send objects that can be pickled to rank `dst`."""
    if team := taking_part(group, "send_object_list"):
        check_device(device)
        _send(team, "objects", pickle.dumps(list(object_list)), place_of(team, dst, group_dst), 0).wait()


def recv_object_list(
    object_list: list[Any],
    src: int | None = None,
    group: Group = None,
    device: DeviceLike = None,
    group_src: int | None = None,
) -> int:
    """Fill the list with the objects that a rank sends, and return that rank."""
    if not (team := taking_part(group, "recv_object_list")):
        return -1
    check_device(device)
    arrival = _Arrival(team, "objects", None, _source(team, src, group_src), 0)

    def steps() -> Steps:
        objects = pickle.loads((yield from arrival.steps()).data)
        if len(objects) != len(object_list):
            raise ValueError(f"object_list has {len(object_list)} places, but {len(objects)} objects were sent")
        object_list[:] = objects

    return arrival.start(steps()).result()


class P2POp:
    """A call of `isend` or `irecv`, for `batch_isend_irecv`."""

    def __init__(
        self,
        op: Callable[..., Work | None],
        tensor: Tensor,
        peer: int | None = None,
        group: Group = None,
        tag: int = 0,
        group_peer: int | None = None,
    ) -> None:
        if op not in (isend, irecv):
            raise ValueError("Invalid op. Expected isend or irecv.")
        self.op, self.tensor, self.peer, self.group, self.tag, self.group_peer = (
            op,
            tensor,
            peer,
            group,
            tag,
            group_peer,
        )


def batch_isend_irecv(p2p_op_list: Sequence[P2POp]) -> list[Work]:
    """Begin all these sends and receives."""
    works = [each.op(each.tensor, each.peer, each.group, each.tag, each.group_peer) for each in p2p_op_list]
    return [work for work in works if work]


def monitored_barrier(group: Group = None, timeout: timedelta | None = None, wait_all_ranks: bool = False) -> None:
    """A barrier at which the first rank names one that is late, or with `wait_all_ranks` all that are."""
    if not (team := taking_part(group, "monitored_barrier")):
        return
    seconds = team.seconds if timeout is None else seconds_of(timeout)

    def hearing(place: int) -> Work:
        arrival = _Arrival(team, "barrier", 0, place, BARRIER_TAG)
        return arrival.start(arrival.steps())

    if team.rank():
        _send(team, "barrier", b"", 0, BARRIER_TAG).wait()
        hearing(0).wait()
        return
    deadline, late = time.monotonic() + seconds, []
    for place, work in [(place, hearing(place)) for place in range(1, team.size())]:
        try:
            work.wait(timedelta(seconds=max(deadline - time.monotonic(), 0.001)))
        except DistError:
            late.append(team.ranks[place])
    if late:
        raise DistError(
            f"Ranks {late if wait_all_ranks else late[:1]} failed to pass monitoredBarrier in {seconds:g} s"
        )
    for place in range(1, team.size()):
        _send(team, "barrier", b"", place, BARRIER_TAG).wait()
