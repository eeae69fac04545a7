"""The pieces of source text that `short.py` puts together.

In the text, `x0` is the first operand, `a0` its array, `e0` its edge and `g0` its gradient.
"""

CALL = """
def call({arguments}):
    state, compute = thread.state, {compute}
    if not state.plain:
        return general({arguments})
    {operands}
    try:
        out = state.fresh_context().run({forward}, {values})
    except mismatch:
        return general({arguments})
    {results}
    if {untracked} or not state.recording or ((dtype := out.dtype) is not FLOAT32 and dtype.kind in "biu"):
        return {returned}
    {edges}
    if {untracked}:
        return {returned}
    result._node = node = node_class()
    node._edges = {every_edge}
    node._out_shape = {shape}
    node._out_dtype = dtype
    node._extras, node._compute = None, compute
    node._in_place = False
    node._order = next_order()
    node._line = state.line or user_line(depth)
    node._options = {options}
    {keep}
    return {returned}"""

RESULT = """if {finishes} or type(out) is not ndarray:
        out = op.finish(out, ({tensors},), None)
    result = new(Tensor)
    result._array = out
    result._saved = state.blank
    result._node = result._storage = result._view = result._meta = None"""

RESULTS = """{each}
    results = {every}
    result = r0
    out = r0._array"""

ONE_OF_THE_RESULTS = """r{n} = new(Tensor)
    r{n}._array = asarray(out[{n}])
    r{n}._saved = state.blank
    r{n}._node = r{n}._storage = r{n}._view = r{n}._meta = None"""

SAVED_RESULT = """result._saved = saved = Saved()
    saved.array, saved.tensor, saved.storage = out, ref(result), None
    """

EDGE = """if e{n} is DERIVED and type(e{n} := edge_of(x{n})) is DeadEnd:
        op.track(({arguments},), [{values}], compute, {results})
        return {returned}"""

OPERAND = """if type(x{n}) in PLAIN and (a{n} := x{n}._array){alike}:
        e{n} = x{n}._node
    elif {other}:
        a{n}, e{n} = {array}, None
    elif {casts} and type(x{n}) in PLAIN and a{n}.dtype.kind in "biu" and dtype.kind in "fV":
        a{n}, e{n}, compute = state.run(cast, a{n}, {working}), None, {working}
    else:
        return {otherwise}({arguments})"""

LEADING = """if type(x{n}) not in PLAIN:
        return {otherwise}({arguments})
    a{n}, e{n} = x{n}._array, x{n}._node
    dtype = a{n}.dtype
    if {unusual}:
        return {for_unusual}({arguments})"""

# Operands of several dtypes. `f0` is the form of the first, as in the keys of `Pointwise.result_dtype`.
ANY_OPERAND = """if type(x{n}) in PLAIN:
        a{n}, e{n} = x{n}._array, x{n}._node
        f{n} = a{n}.dtype, not a{n}.ndim
    elif (f{n} := type(x{n})) is float or f{n} is int:
        a{n}, e{n} = x{n}, None
    else:
        return general({arguments})"""

PROMOTION = """dtype = op._dtypes.get((default_dtype(), {forms}))
    if dtype is None or dtype.char in "eE":
        return general({arguments})"""

PROMOTED = """if type(a{n}) is not ndarray:
        a{n} = (shared_number if a{n} or f{n} is int else new_number)(a{n}, dtype)
    elif a{n}.dtype != dtype:
        a{n}, compute = state.fresh_context().run(cast, a{n}, dtype), dtype"""

WRITE = """
def write({arguments}):
    state = thread.state
    if not state.plain or state.strict or type(x0) not in PLAIN:
        return general({arguments})
    {operands}
    if state.recording and ({tracked}):
        return general({arguments})
    flags = a0.flags
    if not (flags.forc and flags.writeable) or x0._saved is INFERENCE:
        check_writable(x0, state, {may_repeat})
    try:
        if {by_copy}:
            out = state.fresh_context().run({forward}, {values})
            if out.dtype is not dtype {or_misshapen}:
                return general({arguments})
            announce_write(x0, a0, user_line(depth), 1, state)
            a0[...] = out
            return x0
        context = state.fresh_context()
        region, commit = context.run({stage})
    except mismatch:
        return general({arguments})
    announce_write(x0, region, user_line(depth))
    context.run(commit)
    return x0"""

BACKWARD = """
def backward(node, xp, g, edges):
    kept = node._kept or nothing
    if xp is not ARRAYS or type(kept) is Freed or node._compute is not None{conjugates}:
        return general(node, xp, g, edges)
    {values}
    {every_edge} = edges
    {gradients}
    return {every_gradient}"""

# Under `create_graph`. Rules run none of the user's code, so all that they record has the line of the backward pass.
RECORDED = """
def recorded(node, xp, g, edges):
    kept, state = node._kept or nothing, thread.state
    unusual = xp is ARRAYS or not state.plain or state.backward is None
    if unusual or type(kept) is Freed or node._compute is not None{conjugates}:
        return general(node, xp, g, edges)
    {every_edge} = edges
    {values}
    try:
        state.line = state.backward.line
        {gradients}
    finally:
        state.line = None
    return {every_gradient}"""

TENSOR = """if (saved := kept[{n}]) is UNUSED:
        v{n} = None
    elif {wanted}:
        v{n} = unpack(saved, node, node._edge_at({n}), {is_input})
    elif type(saved) is tuple or saved.array is None:
        read(saved, node, node._edge_at({n}))"""

RECORDED_GRADIENT = """g{n} = None if e{n} is None else {rule}
        if g{n} is not None and type(g{n}) is not Partial:
            if g{n}._array.shape != e{n}._out_shape or g{n}._array.dtype is not e{n}._out_dtype:
                g{n} = fit(xp, g{n}, e{n})"""

VALUE = """if (saved := kept[{n}]) is UNUSED:
        v{n} = None
    elif type(saved) is tuple or (v{n} := saved.array) is None:
        v{n} = read(saved, node, node._edge_at({n}))"""

POINTWISE_VALUE = """if (v{n} := kept[{n}].array) is None:
        v{n} = read(kept[{n}], node, node._edge_at({n}))"""

GRADIENT = """if e{n} is None:
        g{n} = None
    else:
        g{n} = {rule}
        if {pointwise} or type(g{n}) is not Partial:
            if {misshapen} or g{n}.dtype is not e{n}._out_dtype:
                g{n} = fit(xp, g{n}, e{n})
            if {fresh} and g{n}.size >= (HANDED_OVER if e{n}._takes_partial else SPENT):
                g{n} = {handed}"""
