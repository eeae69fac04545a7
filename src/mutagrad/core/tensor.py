"""The tensor: an array, its place in the graph, and the memory that it shares."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, ClassVar, NoReturn, overload

from ..backends.lock import LOCK
from . import devices, dtypes, geometry
from .dtypes import Array
from .foreign import ADVICE, refuse_pytorchs
from .methods import Methods
from .shapes import Shape, Size, new_tuple, wrap_dim
from .state import thread
from .storage import BLANK, INFERENCE, Counter, Saved, Storage

if TYPE_CHECKING:
    from .leaves import Meta
    from .lines import Line
    from .views import View

# In `Tensor._node`: the edge has to be worked out, because this is a view or a leaf that requires grad.
DERIVED: Any = object()


class Tensor(Methods):
    """A multi-dimensional array that records how it was computed."""

    __slots__ = (
        "__dict__", "__weakref__", "_array", "_counter", "_meta", "_node", "_saved", "_storage", "_view",
    )  # fmt: skip
    _array: Array
    _node: Any  # the node that receives this tensor's gradient, None, or DERIVED
    _saved: Saved  # while nothing shares its memory: its value as saved for backward
    _storage: Storage | None  # made when it is first aliased or written
    _counter: Counter  # exists once `_storage` does
    _view: View | None
    _meta: Meta | None  # `.grad`, and what only leaves need

    _plain_results: ClassVar[bool] = False
    __array_priority__ = 1000  # NumPy's operators defer to ours

    def __init_subclass__(cls, *, plain_results: bool = False, **keywords: Any) -> None:
        """Ops on a subclass return that subclass, unless it asks for `plain_results` as Parameter does."""
        super().__init_subclass__(**keywords)
        if "__torch_function__" in vars(cls):
            if (package := cls.__module__.partition(".")[0]) not in OVERRIDERS:
                raise NotImplementedError(f"{cls.__name__} defines __torch_function__, which mutagrad lacks")
            OVERRIDERS[package](cls)
            plain_results = True
        if plain_results or cls._plain_results:
            cls._plain_results = True
            PLAIN.add(cls)

    @classmethod
    def __torch_function__(cls, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> NoReturn:
        """PyTorch calls this when it is given one of our tensors."""
        raise TypeError(f"PyTorch's {getattr(func, '__name__', func)}() was given a tensor of mutagrad's. {ADVICE}")

    def __hash__(self) -> int:
        return id(self)

    def __len__(self) -> int:
        if not self._array.ndim:
            raise TypeError("len() of a 0-d tensor")
        return len(self._array)

    @property
    def shape(self) -> Size:
        """The size of each dimension."""
        return new_tuple(Size, self._array.shape)

    @overload
    def size(self) -> Size: ...
    @overload
    def size(self, dim: int) -> int: ...
    def size(self, dim: int | None = None) -> Size | int:
        """The shape, or the size of one dimension."""
        return new_tuple(Size, self._array.shape) if dim is None else self._array.shape[self._own_dim(dim)]

    @overload
    def stride(self) -> Shape: ...
    @overload
    def stride(self, dim: int) -> int: ...
    def stride(self, dim: int | None = None) -> Shape | int:
        """The distance in elements between neighbours along each dimension, or along one."""
        array = self._array
        strides = [step // array.itemsize for step in array.strides]
        inner = 1
        for d in reversed(range(array.ndim)):
            if not strides[d] and (array.shape[d] == 1 or not array.size):  # NumPy leaves these at 0
                strides[d] = inner
            inner = strides[d] * (array.shape[d] or 1)
        return tuple(strides) if dim is None else strides[self._own_dim(dim)]

    def _own_dim(self, dim: int) -> int:
        if not self._array.ndim:
            raise IndexError(f"Dimension specified as {dim} but tensor has no dimensions")
        return wrap_dim(dim, self._array.ndim)

    @property
    def ndim(self) -> int:
        """The number of dimensions."""
        return self._array.ndim

    def dim(self) -> int:
        """The number of dimensions."""
        return self._array.ndim

    ndimension = dim

    @property
    def dtype(self) -> dtypes.dtype:
        """The type of the elements."""
        return dtypes.BY_NUMPY[self._array.dtype]

    @property
    def device(self) -> devices.device:
        """Where the elements live."""
        return devices.CPU

    @property
    def layout(self) -> devices.layout:
        """How the elements are stored."""
        return devices.layout.strided

    def data_ptr(self) -> int:
        """The address of the first element."""
        if thread.state.capture is not None:
            thread.state.capture.locate(self)
        for tape in thread.state.tapes:
            tape.read(self)
        return geometry.address(self._array)

    def storage_offset(self) -> int:
        """How many elements lie before this tensor's first, in the memory that it views."""
        if self._storage is None or not self._array.size:
            return 0
        return (self.data_ptr() - geometry.address(self._storage.block)) // self._array.itemsize

    @property
    def _version(self) -> int:
        if thread.state.capture is not None:
            thread.state.capture.locate(self)
        if self._saved is INFERENCE:
            raise RuntimeError("Inference tensors do not track version counter.")
        return 0 if self._storage is None else self._counter.version


PLAIN: set[type] = {Tensor}  # the classes whose ops return plain tensors
OVERRIDERS: dict[str, Any] = {}  # the packages whose `__torch_function__` the alias can serve, and how
new = object.__new__


def wrap(array: Array, cls: type[Tensor] = Tensor) -> Tensor:
    """A tensor that owns `array`, which nothing else may be able to reach."""
    tensor = new(cls)
    tensor._array = array
    state = thread.state
    tensor._saved = state.blank
    tensor._node = tensor._storage = tensor._view = tensor._meta = None
    if state.intercepted:
        state.made(tensor)
    return tensor


def result_class(tensor: Tensor) -> type[Tensor]:
    return Tensor if type(tensor) in PLAIN else type(tensor)


def view_lines(tensor: Tensor) -> tuple[Line, ...]:
    """Where the views were made that lead from its base to the tensor."""
    return () if tensor._view is None else (*tensor._view.earlier, tensor._view.line)


def storage_of(tensor: Tensor) -> Storage:
    """The tensor's storage. This also gives it its counter, and enrols what was saved from it as a reader."""
    if tensor._storage is None:
        with LOCK:
            if tensor._storage is None:
                storage, counter = Storage(tensor._array), Counter()
                saved = tensor._saved
                if saved is not BLANK and saved is not INFERENCE:
                    tensor._saved = BLANK
                    enrol(saved, storage, counter)
                tensor._counter, tensor._storage = counter, storage
    return tensor._storage


def enrol(saved: Saved, storage: Storage, counter: Counter, checked: bool = True) -> None:
    saved.storage = storage
    saved.watch(counter, checked)
    if saved.array.size:
        storage.readers.add(saved)
    else:
        saved.array = None  # no write can reach it, but its version is still checked


def alias(tensor: Tensor, array: Array, cls: type[Tensor]) -> Tensor:
    """A tensor with no history on `array`, a view of `tensor`'s memory. They share their counter."""
    result = new(cls)
    result._array = array
    result._storage = tensor._storage or storage_of(tensor)
    result._counter = tensor._counter
    result._saved = tensor._saved
    result._node = result._view = result._meta = None
    return result


def on_storage(array: Array, storage: Storage, counter: Counter | None = None) -> Tensor:
    """A tensor with no history on memory that already has a storage."""
    tensor = new(Tensor)
    tensor._array, tensor._saved = array, thread.state.blank
    tensor._storage, tensor._counter = storage, counter or Counter()
    tensor._node = tensor._view = tensor._meta = None
    return tensor


def check_tensor(value: Any, function: str, argument: str = "input") -> None:
    if not isinstance(value, Tensor):
        refuse_pytorchs(value)
        raise TypeError(f"{function}(): argument '{argument}' must be Tensor, not {type(value).__name__}")
