"""Communication between processes, through MPI. It imports without MPI, which the extra `distributed` installs."""

from . import algorithms, nn
from . import ending as _ending
from . import environment as _environment
from .collectives import (
    all_gather,
    all_gather_into_tensor,
    all_gather_single,
    all_reduce,
    all_to_all,
    all_to_all_single,
    barrier,
    broadcast,
    gather,
    reduce,
    reduce_scatter,
    reduce_scatter_single,
    reduce_scatter_tensor,
    scatter,
)
from .errors import DistBackendError, DistError, DistNetworkError, DistStoreError
from .grad_bucket import GradBucket
from .groups import (
    Backend,
    GroupMember,
    default_pg_timeout,
    destroy_process_group,
    get_backend,
    get_global_rank,
    get_group_rank,
    get_process_group_ranks,
    get_rank,
    get_world_size,
    group,
    init_process_group,
    is_available,
    is_backend_available,
    is_gloo_available,
    is_initialized,
    is_mpi_available,
    is_nccl_available,
    is_torchelastic_launched,
    new_group,
)
from .messages import (
    P2POp,
    batch_isend_irecv,
    irecv,
    isend,
    monitored_barrier,
    recv,
    recv_object_list,
    send,
    send_object_list,
)
from .objects import all_gather_object, broadcast_object_list, gather_object, scatter_object_list
from .process_group import ProcessGroup
from .transfers import ReduceOp
from .work import Work

reduce_op = ReduceOp

_environment.publish(_environment.from_mpi_launcher())
_ending.watch_from_import()
