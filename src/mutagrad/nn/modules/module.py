"""The base class of all layers and models."""

from __future__ import annotations

import mmap
import textwrap
from collections import OrderedDict
from collections.abc import Callable
from importlib import import_module
from typing import Any, Self

from ... import ops
from ...autograd.grad_mode import no_grad
from ...core.devices import DeviceLike, check_device
from ...core.devices import memory_format as Format
from ...core.dtypes import dtype as DType
from ...core.tensor import Tensor
from ...ops.convert import parse_to
from . import calling, members
from .calling import CALL_TABLES, Hooked
from .members import TABLES
from .naming import MODULES
from .state import Stateful
from .state import _IncompatibleKeys as _IncompatibleKeys

# The global hooks, where PyTorch has them.
register_module_forward_pre_hook = calling.register_module_forward_pre_hook
register_module_forward_hook = calling.register_module_forward_hook
register_module_full_backward_pre_hook = calling.register_module_full_backward_pre_hook
register_module_full_backward_hook = calling.register_module_full_backward_hook
register_module_backward_hook = calling.register_module_backward_hook
register_module_parameter_registration_hook = members.register_module_parameter_registration_hook
register_module_buffer_registration_hook = members.register_module_buffer_registration_hook
register_module_module_registration_hook = members.register_module_module_registration_hook

_HOOK_TABLES = (
    *CALL_TABLES,
    "_state_dict_pre_hooks",
    "_state_dict_hooks",
    "_load_state_dict_pre_hooks",
    "_load_state_dict_post_hooks",
)


def _unimplemented(self: Module, *args: Any, **kwargs: Any) -> Any:
    """What the module computes. Call the module itself rather than this, so that its hooks run."""
    raise NotImplementedError(f'Module [{type(self).__name__}] is missing the required "forward" function')


class Module(Hooked, Stateful):
    """A layer or a model. Assign its parameters and submodules to attributes in `__init__`, and define `forward`."""

    training: bool
    call_super_init = False  # set it where another base class has an `__init__` to run
    forward: Callable[..., Any] = _unimplemented

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        if (args or kwargs) and not self.call_super_init:
            raise TypeError(f"{type(self).__name__}.__init__() takes no arguments, but got {(*args, *kwargs)}")
        Module.__setstate__(self, {})
        if self.call_super_init:
            super().__init__(*args, **kwargs)

    def __setstate__(self, state: dict[str, Any]) -> None:
        attributes = vars(self)
        attributes.update({name: OrderedDict() for name in _HOOK_TABLES}, training=True)
        attributes["_non_persistent_buffers_set"] = set()
        attributes.update({name: value for name, value in state.items() if name not in TABLES})
        for table in TABLES:
            setattr(self, table, state.get(table, {}))
        self._note_rare_hooks()
        MODULES.add(self)

    def __getstate__(self) -> dict[str, Any]:
        state = vars(self) | {table: dict(getattr(self, table)) for table in TABLES}
        del state["_rare_hooks"]
        for name, buffer in self._buffers.items():
            if buffer is not None and buffer.grad_fn is not None:  # as after `buffer.copy_(weight)`
                state[name] = state["_buffers"][name] = buffer.detach()
        return state

    def apply(self, fn: Callable[[Module], Any]) -> Self:
        """Call `fn` on every module below this one, children first, and then on this one."""
        for module in self.children():
            module.apply(fn)
        fn(self)
        return self

    def train(self, mode: bool = True) -> Self:
        """Switch training behaviour, such as dropout, on or off in this module and all below it."""
        if not isinstance(mode, bool):
            raise ValueError("training mode is expected to be boolean")
        self.training = mode
        for module in self.children():
            module.train(mode)
        return self

    def eval(self) -> Self:
        """`train(False)`."""
        return self.train(False)

    def requires_grad_(self, requires_grad: bool = True) -> Self:
        """Freeze or unfreeze all parameters."""
        for parameter in self.parameters():
            parameter.requires_grad_(requires_grad)
        return self

    def zero_grad(self, set_to_none: bool = True) -> None:
        """Drop the gradients of all parameters, or fill them with zeros."""
        for parameter in self.parameters():
            if set_to_none:
                parameter.grad = None
            elif (grad := parameter.grad) is not None:
                parameter.grad = (grad.detach() if grad.requires_grad else grad).zero_()

    def _apply(self, fn: Callable[[Tensor], Tensor], recurse: bool = True) -> Self:
        """Convert every tensor. Parameters stay the same objects, so an optimizer still holds them."""
        for module in self.children() if recurse else ():
            module._apply(fn)
        with no_grad():
            for parameter in self._parameters.values():
                if parameter is not None:
                    parameter.data = fn(parameter)
                    if parameter.grad is not None:
                        parameter.grad = fn(parameter.grad)
        for name, buffer in self._buffers.items():
            if buffer is not None:
                self._own("_buffers")[name] = fn(buffer)
        return self

    def to(
        self,
        *args: Any,
        device: DeviceLike = None,
        dtype: DType | None = None,
        non_blocking: bool = False,
        memory_format: Format | None = None,
    ) -> Self:
        """Convert the parameters and buffers in place, as `Tensor.to` would. Integer ones keep their dtype."""
        dtype, _ = parse_to(args, device, dtype)
        if dtype is not None and not (dtype.is_floating_point or dtype.is_complex):
            raise TypeError(
                f"nn.Module.to only accepts floating point or complex dtypes, but got desired dtype={dtype}"
            )

        def convert(tensor: Tensor) -> Tensor:
            return tensor.to(
                dtype=dtype if tensor.is_floating_point() or tensor.is_complex() else None,
                memory_format=memory_format if tensor.ndim in (4, 5) else None,
            )

        return self._apply(convert)

    def to_empty(self, *, device: DeviceLike, recurse: bool = True) -> Self:
        """Give the parameters and buffers new, uninitialised memory."""
        check_device(device)
        return self._apply(ops.empty_like, recurse)

    def share_memory(self) -> Self:
        """Move the parameters and buffers to memory that processes forked from now on share with this one."""
        for tensor in (*self.parameters(), *self.buffers()):
            if tensor.numel() and tensor.data_ptr() != vars(tensor).get("_shared_at"):
                shared = ops.frombuffer(mmap.mmap(-1, tensor.nbytes), dtype=tensor.dtype).view(tensor.shape)
                tensor.data = shared.copy_(tensor.detach())
                vars(tensor)["_shared_at"] = tensor.data_ptr()  # moving it again would cut off earlier processes
        return self

    def cpu(self) -> Self:
        """Move to the CPU, where the module already is."""
        return self.to("cpu")

    def cuda(self, device: DeviceLike = None) -> Self:
        """Move to a GPU, which is an error: mutagrad runs on the CPU."""
        return self.to("cuda" if device is None else device)

    def compile(self, **options: Any) -> None:
        """Compile `forward` in place, with the options of `mutagrad.compile`. Unlike that, it changes no state key."""
        self.forward = import_module("...compiler", __package__).compile(self.forward, **options)

    def _get_name(self) -> str:
        return self.__class__.__name__

    def extra_repr(self) -> str:
        """The module's settings, as its `repr` shows them."""
        return ""

    def _child_lines(self) -> list[str]:
        return [f"({name}): {module!r}" for name, module in self._modules.items()]

    def __repr__(self) -> str:
        extra, children = self.extra_repr(), self._child_lines()
        if not children and "\n" not in extra:
            return f"{self._get_name()}({extra})"
        body = "\n".join([extra, *children] if extra else children)
        return f"{self._get_name()}(\n{textwrap.indent(body, '  ', lambda line: True)}\n)"

    def _convert_floats(self, method: str) -> Self:
        return self._apply(lambda tensor: getattr(tensor, method)() if tensor.is_floating_point() else tensor)

    def bfloat16(self) -> Self:
        """Convert the floating-point parameters and buffers to bfloat16."""
        return self._convert_floats("bfloat16")

    def half(self) -> Self:
        """Convert the floating-point parameters and buffers to float16."""
        return self._convert_floats("half")

    def float(self) -> Self:
        """Convert the floating-point parameters and buffers to float32."""
        return self._convert_floats("float")

    def double(self) -> Self:
        """Convert the floating-point parameters and buffers to float64."""
        return self._convert_floats("double")

    def type(self, dst_type: Any) -> Self:
        """Convert all parameters and buffers, integer ones too."""
        return self._apply(lambda tensor: tensor.type(dst_type))
