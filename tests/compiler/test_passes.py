"""Each pass alone, on graphs that are built by hand."""

import itertools
import random

import numpy as np
import pytest

from mutagrad.compiler.graph import CALL, CHECK, LAUNCH, MAP, SUM, Block, Graph, Invocation, Node, Operand, Ref, copy
from mutagrad.compiler.passes.arena import LINE, place_in_arena
from mutagrad.compiler.passes.dead import remove_dead
from mutagrad.compiler.passes.functional import make_functional
from mutagrad.compiler.passes.fusion import MOST_NODES, Group, fuse
from mutagrad.compiler.passes.in_place import put_in_place
from mutagrad.compiler.passes.layouts import choose_layouts
from mutagrad.compiler.passes.lowering import formula_of, lower
from mutagrad.compiler.passes.repeats import remove_repeats
from mutagrad.compiler.passes.sums import split_sums
from mutagrad.core.op import OPS

FLOAT = np.dtype(np.float32)


def new(*shape):
    return Ref.new(shape, FLOAT)


def part(ref, start, stop):
    return ref.shaped((stop - start,), ref.strides).at(ref.block, start * FLOAT.itemsize)


def turned(ref):
    return ref.shaped(ref.shape[::-1], ref.strides[::-1])


class Builder(Graph):
    def __init__(self, *inputs):
        super().__init__([], [ref.block for ref in inputs], [])

    def add(self, node):
        self.nodes.append(node)
        return node.outputs[0] if node.outputs else None

    def map(self, name, *operands):
        return self.add(Node(MAP, name, formula_of(OPS[name].fusion), operands, [new(*operands[0].shape)]))

    def call(self, name, shape, operands, *options):
        work = Invocation(OPS[name].forward, (*map(Operand, range(len(operands))), *options), (True,))
        return self.add(Node(CALL, name, work, operands, [new(*shape)]))

    def total(self, ref):
        self.add(Node(SUM, "sum", None, [ref], [(out := new()).broadcast(ref.shape)]))
        return out

    def write(self, target, value):
        self.add(copy(value, target, into=target.block))

    def check(self, ref):
        self.add(Node(CHECK, "value", None, [ref, ref], ()))

    def keep(self, *refs):
        self.results += [ref.block for ref in refs]
        return self

    @property
    def names(self):
        return [node.name for node in self.nodes]


def evaluate(graph):
    """What the inputs and the results hold at the end, by NumPy. A write with `into` starts from that block."""
    memory = {block: np.arange(block.size // 4, dtype=FLOAT) / 7 + at for at, block in enumerate(graph.inputs)}

    def view(ref):
        flat = memory.setdefault(ref.block, np.full(ref.block.size // 4, np.nan, FLOAT))
        return np.ndarray(ref.shape, ref.dtype, flat, ref.offset, ref.strides)

    for node in graph.nodes:
        if node.kind is MAP:
            operands = [view(ref).copy() for ref in node.inputs]
            if node.into in memory and node.outputs[0].block not in memory:
                memory[node.outputs[0].block] = memory[node.into].copy()
            view(node.outputs[0])[...] = operands[0] if node.work is None else getattr(np, node.name)(*operands)
    return [memory[block].tolist() for block in [*[graph.ends.get(b, b) for b in graph.inputs], *graph.results]]


def generated(seed):
    rng, refs = random.Random(seed), [new(6), new(6)]
    graph = Builder(*refs)
    for _ in range(12):
        a, b, size = rng.choice(refs), rng.choice(refs), rng.choice([2, 3, 6])
        here, there = (part(ref, start := rng.randint(0, 6 - size), start + size) for ref in (a, b))
        match rng.randrange(6):
            case 0 | 1:
                graph.write(here, rng.choice([there, graph.map("sin", there)]))
            case 2:
                refs.append(graph.add(copy(a, new(6))))
            case 3:
                graph.check(a)
            case _:
                refs.append(graph.map("add", a, b))
    return graph.keep(*refs[2:][-2:])


def placed(graph):
    put_in_place(graph)
    graph.ends = {}


@pytest.mark.parametrize(
    "passes", [(), (remove_dead,), (remove_repeats,), (placed,), (remove_repeats, remove_dead, placed)]
)
def test_passes_keep_the_values_of_generated_graphs(passes):
    for seed in range(300):
        graph = generated(seed)
        for each in make_functional, *passes:
            each(graph)
        assert evaluate(graph) == evaluate(generated(seed)), seed


def test_a_functional_graph_writes_each_block_once_and_no_input():
    for seed in range(50):
        make_functional(graph := generated(seed))
        written = [ref.block for node in graph.nodes for ref in node.outputs]
        assert len({*written, *graph.inputs}) == len(written) + len(graph.inputs)


def test_a_read_of_what_was_just_written_takes_the_value():
    graph = Builder(buffer := new(6), x := new(2))
    graph.write(part(buffer, 2, 4), value := graph.map("sin", x))
    graph.map("cos", part(buffer, 2, 4))
    make_functional(graph)
    assert list(graph.nodes[-1].inputs) == [value]


def test_dead_work_goes_unless_it_can_fail():
    graph = Builder(x := new(6))
    graph.map("cos", graph.map("exp", x)), graph.call("linalg_det", (), [new(2, 2)])
    graph.write(part(y := graph.map("sin", x), 0, 2), graph.map("tanh", part(x, 0, 2)))
    make_functional(graph.keep(graph.map("neg", part(y, 3, 6))))
    remove_dead(graph)
    assert graph.names == ["linalg_det", "sin", "neg"]


def test_repeats_go_but_not_across_a_write():
    graph = Builder(x := new(6))
    total = graph.map("add", graph.map("sin", x), graph.map("sin", graph.add(copy(x, new(6)))))
    graph.write(part(x, 0, 1), part(total, 0, 1))
    make_functional(graph.keep(graph.map("sin", x), graph.map("mul", graph.map("cos", total), graph.map("cos", total))))
    remove_repeats(graph)
    assert (graph.names.count("sin"), graph.names.count("cos")) == (3, 1)  # the copy is of a block that is edited


def test_writes_go_back_in_place_but_only_after_the_last_check():
    graph = Builder(x := new(6), buffer := new(6))
    graph.write(x, graph.map("sin", x))
    graph.write(part(buffer, 0, 2), part(x, 0, 2))
    make_functional(graph), remove_repeats(graph)
    tentative, committed = put_in_place(graph)
    assert not tentative and [node.outputs[0].block for node in committed] == graph.inputs

    graph = Builder(x)
    graph.write(x, graph.map("sin", x)), graph.check(x)
    make_functional(graph)
    tentative, committed = put_in_place(graph)
    assert x.block not in [ref.block for node in tentative for ref in node.outputs]
    assert committed[-1].outputs[0].block is x.block


def test_calls_are_lowered_to_launches_and_loops_or_stay():
    graph = Builder(a := new(32, 32), vector := new(32))
    graph.call("mm", (32, 32), [a, a], False), graph.call("mv", (32,), [a, vector]), graph.call("linalg_det", (), [a])
    lower(graph)
    assert [(node.kind, node.name) for node in graph.nodes if node.name != "copy"] == [
        (LAUNCH, "mm"), (MAP, "mul"), (SUM, "sum"), (CALL, "linalg_det"),
    ]  # fmt: skip


@pytest.mark.parametrize(("side", "names"), [(128, ["transpose", "add"]), (8, ["add"])])
def test_a_large_operand_that_lies_across_a_loop_is_turned(side, names):
    graph = Builder(a := new(side, side))
    graph.map("add", a, turned(a))
    choose_layouts(graph)
    assert graph.names == names and (graph.nodes[-1].inputs[1].strides == a.strides) == (side == 128)


def loops(graph):
    (groups,) = fuse(graph, graph.nodes)
    return [[node.name for node in group.nodes] for group in groups], groups


def test_a_chain_fuses_through_a_reshape_and_into_a_sum_and_needs_no_memory():
    graph = Builder(x := new(4, 6))
    y = graph.map("exp", x)
    names, (group,) = loops(graph.keep(graph.total(z := graph.map("sin", y.shaped((24,), (4,))))))
    assert names == [["exp", "sin", "sum"]] and group.local == {y.block, z.block}


@pytest.mark.parametrize("reader", [lambda g, y: turned(y), lambda g, y: g.total(y).broadcast(y.shape)])
def test_a_loop_ends_where_an_element_needs_others(reader):
    graph = Builder(x := new(4, 4))
    graph.keep(graph.map("add", y := graph.map("exp", x), reader(graph, y)))
    assert loops(graph)[0][1:] == [["add"]]


def test_a_long_chain_becomes_several_loops():
    graph = Builder(x := new(4))
    for _ in range(3 * MOST_NODES):
        x = graph.map("sin", x)
    assert loops(graph.keep(x))[0] == [["sin"] * MOST_NODES] * 3


@pytest.mark.parametrize(("size", "count"), [(16, 1), (256, 2), (10**5, 1)])
def test_a_short_loop_takes_one_slow_function(size, count):
    graph = Builder(x := new(size))
    assert len(loops(graph.keep(graph.map("tanh", graph.map("neg", graph.map("tanh", x)))))[0]) == count


@pytest.mark.parametrize(("size", "stages"), [(100, 1), (10**6, 2)])
def test_a_long_sum_is_finished_by_another_loop(size, stages):
    graph = Builder(x := new(size))
    total = graph.total(x)
    groups = split_sums([Group(graph.nodes[0])])
    assert [group.members[0].writes[0].block is total.block for group in groups] == [False] * (stages - 1) + [True]


def test_the_arena_shares_memory_only_between_blocks_that_never_meet():
    rng = random.Random(0)
    lives = {Block(rng.randint(1, 5000)): (start := rng.randrange(200), start + rng.randrange(9)) for _ in range(150)}
    offsets, size = place_in_arena([[block for block, life in lives.items() if at in life] for at in range(210)])
    for (a, (a_first, a_last)), (b, (b_first, b_last)) in itertools.combinations(lives.items(), 2):
        if a_first <= b_last and b_first <= a_last:
            assert offsets[a] + a.size <= offsets[b] or offsets[b] + b.size <= offsets[a]
    peak = max(sum(block.size for block, (first, last) in lives.items() if first <= at <= last) for at in range(210))
    assert all(offset % LINE == 0 and offset + block.size <= size for block, offset in offsets.items())
    assert size <= 1.5 * peak
