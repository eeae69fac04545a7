"""Views, copies, and ops that pick or store elements."""

import torch
from ops.harness import Fixed, X, call, case

A = X(2, 3)
CUBE = X(2, 3, 4)
THIN = X(2, 1, 3, 1)
ROWS = Fixed([2, 0])
ALONG = Fixed([[2, 0], [1, 2]])
REPEATS = Fixed([[2, 2], [1, 0]])
MASK = Fixed([[True, False, True], [False, False, True]])


def after(name, *args):
    """A change of shape in place."""
    return case(f"{name}{args}", lambda torch, x: getattr(x * 2, name)(*args), X(2, 1))


def assigned(key, value):
    def assign(torch, x, *values):
        x[key] = values[0] if values else value
        return x

    operands = (CUBE, value) if isinstance(value, X) else (CUBE,)
    name = f"x[{key}]={getattr(value, 'shape', value)}"
    return case(name, lambda torch, x, *values: assign(torch, x.clone(), *values), *operands, in_place=assign)


def written(name, *args):
    """An op that exists only in place."""
    write = call(f"Tensor.{name}", A, *args)
    return case(write.name, lambda torch, x, *rest: write.function(torch, x.clone(), *rest), *write.operands,
                in_place=write.function)  # fmt: skip


RESHAPES = {"in_place": "it changes the shape, not the base"}
BEYOND = {**RESHAPES, "gradient": "PyTorch drops that of elements which lie between the input's own"}
ROW_MAJOR = {"strides": "the result is always contiguous"}

CASES = [
    call("view", CUBE, -1),
    call("view", CUBE, 2, 6, 2),
    call("reshape", CUBE, (4, -1)),
    case("reshape that copies", lambda torch, x: x.mT.reshape(-1), A),
    call("view_as", A, X(3, 2, grad=False)),
    call("reshape_as", A, X(3, 2, grad=False)),
    call("flatten", CUBE),
    call("flatten", CUBE, 1),
    call("flatten", CUBE, 1, 1),
    call("ravel", CUBE),
    call("unflatten", CUBE, -1, (2, -1)),
    call("expand", X(2, 1), 4, -1, 3),
    call("expand_as", X(2, 1), X(2, 3, grad=False)),
    call("broadcast_to", X(2, 1), (2, 3)),
    call("t", A, but=RESHAPES),
    call("transpose", CUBE, 0, -1, but=RESHAPES),
    call("permute", CUBE, (1, -1, 0)),
    call("movedim", CUBE, 0, -1),
    call("movedim", CUBE, (0, 1), (1, 2)),
    case("x.T", lambda torch, x: x.T, A),
    case("x.mT", lambda torch, x: x.mT, CUBE),
    call("squeeze", THIN, but=RESHAPES),
    call("squeeze", THIN, 1, but=RESHAPES),
    call("squeeze", THIN, (0, -1), but=RESHAPES),
    call("unsqueeze", A, -1, but=RESHAPES),
    after("t_"),
    after("transpose_", 0, 1),
    after("squeeze_"),
    after("unsqueeze_", 0),
    call("as_strided", CUBE, (2, 2), (3, 1), 1, but=BEYOND),
    call("as_strided", CUBE, (3, 2), (1, 1), but=BEYOND),
    call("select", CUBE, 1, -1),
    call("narrow", CUBE, -1, -3, 2),
    call("diagonal", CUBE, 1, 2, 1),
    call("diagonal", A),
    call("unfold", CUBE, 2, 2, 1),
    call("unfold", CUBE, -1, 1, 2),
    call("unbind", CUBE, 1),
    case(
        "vmap",
        lambda torch, x: torch.vmap(lambda row: row[1:] * row[0])(x).contiguous(),
        X(5, 3),
        but={"grad_fn": "its results are copied", "empty": "an empty batch is refused"},
    ),
    case("iter(x)", lambda torch, x: tuple(x), A),
    call("split", CUBE, 2, 1),
    call("split", CUBE, [1, 0, 3], -1),
    call("chunk", CUBE, 2, 1),
    call("chunk", CUBE, 3),
    case("x[...]", lambda torch, x: x[...], A),
    case("x[1]", lambda torch, x: x[1], A),
    case("x[:, None, ::2]", lambda torch, x: x[:, None, ::2], A),
    case("x[:, i]", lambda torch, x, index: x[:, index], CUBE, REPEATS, but=ROW_MAJOR),
    case("x[mask]", lambda torch, x, mask: x[mask], CUBE, MASK),
    assigned(1, X(3, 4)),
    assigned((..., slice(1, 3)), 1),
    assigned(..., X(4)),
    assigned(..., 1),
    assigned((slice(None), [2, 0]), X(2, 2, 4)),
    call("clone", CUBE),
    call("contiguous", CUBE),
    case(
        "channels_last",
        lambda torch, x: x.contiguous(memory_format=torch.channels_last),
        X(5, 3, 4, 2),
        but={"empty": "it has every layout"},
    ),
    call("to", A, torch.complex128),
    call("float", A, but={"finite_differences": "single precision is too coarse", "gradient": "the same"}),
    call("long", X(2, 3, domain=(0, 5))),
    written("copy_", A),
    written("fill_", 1),
    written("fill_", X()),
    written("zero_"),
    call("cat", [A, X(2, 1), A], 1),
    call("cat", [A, X(0), X(1, 3)]),
    call("stack", [A, A], -1),
    call("repeat", A, 2, 1, 3),
    call("flip", CUBE, (0, -1), but={"expanded": "PyTorch puts the expanded dimension last in memory"}),
    call("tril", CUBE, 1),
    call("triu", A),
    call("diag", X(3), -1),
    call("diag", A, 1, but={"grad_fn": "it is a clone of a diagonal"}),
    call("gather", A, 1, REPEATS),
    call("index_select", CUBE, 1, Fixed([2, 0, 2])),
    call("masked_select", A, MASK),
    call("nonzero", A),
    call("nonzero", A, as_tuple=True),
    call("where", MASK, but={"method": "it takes the condition second"}),
    call("index_put", CUBE, (Fixed([1, 0]), ROWS), X(2, 4)),
    call("index_put", A, (Fixed([1, 1]),), A, accumulate=True),
    call("index_put", A, (MASK,), X()),
    call("scatter", A, 1, ALONG, X(2, 2)),
    call("scatter", A, 1, REPEATS, 1),
    call("scatter", A, 1, REPEATS, 1, reduce="add"),
    call("scatter_add", A, 1, REPEATS, X(2, 2)),
    call("index_add", A, 1, Fixed([2, 2]), X(2, 2)),
    call("index_add", A, 1, ROWS, X(2, 2), alpha=2),
    call("index_copy", A, -1, ROWS, X(2, 2)),
    call("index_fill", A, 1, Fixed([-1, 0]), 1),
    call("index_fill", A, 1, ROWS, X()),
]
