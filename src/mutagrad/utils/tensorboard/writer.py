"""PyTorch's `SummaryWriter`, as tensorboardX's with tensors turned into arrays."""

from __future__ import annotations

import copy
import functools
import os
import time
from collections.abc import Callable
from typing import Any

import tensorboardX
from tensorboardX.proto import event_pb2, graph_pb2

from ...autograd.grad_mode import enable_grad
from ...autograd.graph import inspect
from ...core import dtypes
from ...core.files import FilePath
from ...core.tensor import Tensor
from ...random import fork_rng
from .._pytree import tree_leaves, tree_map
from .events import FileWriter
from .summary import hparams

# In these methods, tensorboardX replaces a tag's spaces and punctuation with underscores.
_RENAMING = "add_histogram", "add_histogram_raw", "add_image", "add_image_with_boxes", "add_images", "add_scalar"


def plain(value: Any) -> Any:
    """A tensor as a number or an array of its own. Anything else stays as it is."""
    if not isinstance(value, Tensor):
        return value
    return (value.float() if value.dtype is dtypes.bfloat16 else value).numpy(force=True).copy()


class _Tagging:
    """Stands in for a writer and its file in one call, and puts back a tag such as "loss (mean)"."""

    def __init__(self, writer: Any, tag: Any) -> None:
        self.writer, self.tag = writer, tag

    def __getattr__(self, name: str) -> Any:
        return getattr(self.writer, name)

    def _get_file_writer(self) -> _Tagging:
        return self

    def add_summary(self, summary: Any, *when: Any) -> None:
        summary.value[0].tag = self.tag
        self.writer._get_file_writer().add_summary(summary, *when)


def _taking_tensors(method: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(method)
    def call(self: Any, *args: Any, **keywords: Any) -> Any:
        if method.__name__ in _RENAMING:
            self = _Tagging(self, args[0] if args else keywords.get("tag"))
        return method(self, *tree_map(plain, args), **tree_map(plain, keywords))

    return call


class _Writer(tensorboardX.SummaryWriter):
    """Its `add_*` methods take tensors."""


for _name, _method in vars(tensorboardX.SummaryWriter).items():
    if _name.startswith("add_"):
        setattr(_Writer, _name, _taking_tensors(_method))


class SummaryWriter(_Writer):
    """Writes scalars, histograms, images and more to event files in `log_dir`, by default a new folder in `runs`."""

    file_writer: Any
    all_writers: dict[str, Any]
    purge_step: int | None

    def __init__(
        self,
        log_dir: FilePath | None = None,
        comment: str = "",
        purge_step: int | None = None,
        max_queue: int = 10,
        flush_secs: int = 120,
        filename_suffix: str = "",
    ) -> None:
        super().__init__(log_dir and os.fspath(log_dir), comment, purge_step, max_queue, flush_secs, filename_suffix)
        self.log_dir: str = self.logdir

    def get_logdir(self) -> str:
        """The folder that the event files are in."""
        return self.log_dir

    def _get_file_writer(self) -> FileWriter:
        if self.file_writer is None:  # at first, and after `close`
            self.file_writer = FileWriter(self.logdir, filename_suffix=self._filename_suffix)
            self.all_writers = {self.logdir: self.file_writer}
            if self.purge_step is not None:
                start = event_pb2.SessionLog(status=event_pb2.SessionLog.START)
                self.file_writer.add_event(event_pb2.Event(session_log=start), self.purge_step)
                self.purge_step = None
        return self.file_writer

    def add_scalars(
        self, main_tag: str, tag_scalar_dict: dict[str, Any], global_step: Any = None, walltime: float | None = None
    ) -> None:
        """Add several curves to one plot. Each is a run of its own, in the folder `<main_tag>_<tag>`."""
        self._get_file_writer()
        for tag, value in tag_scalar_dict.items():
            if (folder := os.path.join(self.logdir, f"{main_tag.replace('/', '_')}_{tag}")) not in self.all_writers:
                self.all_writers[folder] = SummaryWriter(folder, filename_suffix=self._filename_suffix)
            self.all_writers[folder].add_scalar(main_tag, value, global_step, walltime)

    def add_hparams(
        self,
        hparam_dict: dict[str, Any],
        metric_dict: dict[str, Any],
        *,
        run_name: str | None = None,
        global_step: int | None = None,
    ) -> None:
        """Add a run's hyperparameters, and the metrics that they led to."""
        records = hparams(hparam_dict, metric_dict)
        with SummaryWriter(os.path.join(self.logdir, run_name or str(time.time()))) as run:
            for record in records:
                run.file_writer.add_summary(record, global_step)
            for tag, value in metric_dict.items():
                run.add_scalar(tag, value, global_step)

    def add_graph(
        self, model: Any, input_to_model: Any = (), verbose: bool = False, use_strict_trace: bool = True
    ) -> None:
        """Add the autograd graph of a copy of `model`, run in eval mode. Nothing is traced, strictly or not."""
        inputs = input_to_model if isinstance(input_to_model, tuple | list) else (input_to_model,)
        with enable_grad(), fork_rng():
            model = copy.deepcopy(model).eval()
            for parameter in model.parameters():
                parameter.requires_grad_(parameter.is_floating_point())
            outputs = [leaf for leaf in tree_leaves(model(*inputs)) if isinstance(leaf, Tensor)]
        graph, names = graph_pb2.GraphDef(), {}
        for number, info in enumerate(inspect(outputs)):
            is_named = info.kind == "leaf" and info.name != "leaf"
            names[info.node] = info.name.replace(".", "/") if is_named else f"{info.name}_{number}"
            op = "Parameter" if info.kind == "leaf" else info.name
            node = graph.node.add(name=names[info.node], op=op, input=[names[source] for source in info.inputs])
            node.attr["_output_shapes"].list.shape.add(dim=[{"size": size} for size in info.shape or ()])
        if verbose:
            print(graph)
        self._get_file_writer().add_event(event_pb2.Event(graph_def=graph.SerializeToString()))
