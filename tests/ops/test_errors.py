"""Bad input raises PyTorch's exception, with its key phrase, and leaves every tensor as it was."""

import pytest
import torch
from ops.judging import array, assert_close, attempt
from ops.snippets import lines, scope

import mutagrad

SHAPES = """
    x + k                               | must match the size of tensor b (2) at non-singleton dimension 1
    x += k.float()                      | must match the size of tensor b
    v += x                              | doesn't match the broadcast shape [2, 3]
    v.addcmul_(x, x)                    | doesn't match the broadcast shape
    v.clamp_(x, x)                      | doesn't match the broadcast shape
    v.copy_(x)                          | doesn't match the broadcast shape
    v.masked_fill_(x > 1, 0)            | doesn't match the broadcast shape
    x.masked_fill_(mask, v)             | only supports a 0-dimensional value tensor
    x.fill_(v)                          | value tensor
    v.expand(2, 3).add_(1)              | more than one element of the written-to tensor
    x.view(4)                           | shape '[4]' is invalid for input of size 6
    x.view(-1, -1)                      | only one dimension can be inferred
    x.reshape(-2, 3)                    | invalid shape dimension -2
    x[:0].reshape(0, -1)                | cannot reshape tensor of 0 elements
    x.T.view(6)                         | view size is not compatible with input tensor's size and stride
    x.unflatten(1, (2, 2))              | don't multiply up to the size of dim 1 (3)
    x.unflatten(1, ())                  | sizes must be non-empty
    x.expand(3, 3)                      | The expanded size of the tensor (3) must match the existing size (2)
    x.expand(3)                         | the number of sizes provided (1) must be greater or equal
    x.expand(-1, 2, 3)                  | isn't allowed in a leading, non-existing dimension 0
    x[None].t_()                        | expects a tensor with <= 2 dimensions
    v.mT                                | only supported on matrices or batches of matrices
    x.as_strided((7,), (1,))            | out of bounds for storage of size 24
    x.as_strided((2,), (-1,))           | Negative strides
    x.as_strided((2,), (1, 1))          | mismatch in length of strides and shape
    x.narrow(0, 1, 3)                   | exceeds dimension size (2)
    x.narrow(0, 0, -1)                  | length must be non-negative
    s.narrow(0, 0, 1)                   | cannot be applied to a 0-dim tensor
    x.unfold(0, 3, 1)                   | maximum size for tensor at dimension 0 is 2 but size is 3
    x.unfold(0, 1, 0)                   | step is 0 but must be > 0
    x.split(0)                          | split_size can only be 0 if dimension size is 0
    x.split(-1)                         | split expects split_size be non-negative
    x.split([1, 2])                     | expects split_sizes to sum exactly to 2
    x.chunk(0)                          | to be greater than 0
    s.chunk(2)                          | expects at least a 1-dimensional tensor
    list(s)                             | iteration over a 0-d tensor
    x.repeat(2)                         | can not be smaller than number of dimensions of tensor
    x.sum_to_size(2)                    | is not expandable to size
    v.tril_()                           | must have at least 2 dimensions
    s.diag()                            | Supports 1D or 2D tensors
    torch.cat([])                       | expected a non-empty list of Tensors
    torch.cat([s, s])                   | zero-dimensional tensor (at position 0) cannot be concatenated
    torch.cat([x, v])                   | Tensors must have same number of dimensions
    torch.cat([x, x.T])                 | Sizes of tensors must match except in dimension 0
    torch.stack([x, v])                 | stack expects each tensor to be equal size
    x @ x                               | mat1 and mat2 shapes cannot be multiplied (2x3 and 2x3)
    x @ s                               | need to be at least 1D
    x.T @ v                             | size mismatch
    v @ v[:2]                           | inconsistent tensor size
    x[None] @ x[None]                   | Expected size for first two dimensions of batch2 tensor
    x.mm(v)                             | mat2 must be a matrix
    x.bmm(x)                            | batch1 must be a 3D tensor
    x.dot(x)                            | 1D tensors expected
    x.outer(v)                          | Expected 1-D argument
    v.addmm(x, x.T)                     | The expanded size of the tensor
    x.addmm_(x, x)                      | shapes cannot be multiplied
    x[:0].max()                         | Expected reduction dim to be specified for input.numel() == 0
    x[:0].argmax()                      | Expected reduction dim to be specified for input.numel() == 0
    x[:0].min(0)                        | Expected reduction dim 0 to have non-zero size
    x[:0].norm(inf)                     | cannot compute the inf norm on an empty
"""
DIMENSIONS = """
    x.sum(2)                            | Dimension out of range (expected to be in range of [-2, 1], but got 2)
    x.softmax(-3)                       | Dimension out of range
    x.cumsum_(2)                        | Dimension out of range
    x.unsqueeze_(3)                     | Dimension out of range
    x.squeeze_(2)                       | Dimension out of range
    x.transpose_(0, 2)                  | Dimension out of range
    torch.cat([x, x], 2)                | Dimension out of range
    torch.stack([x, x], 3)              | Dimension out of range
    s.unbind()                          | Dimension specified as 0 but tensor has no dimensions
    x.mean((0, -2))                     | dim 0 appears multiple times in the list of dims
    x.flip(0, 0)                        | dim 0 appears multiple times in the list of dims
    x.permute(0)                        | does not match the length of the desired ordering of dimensions
    x.permute(0, 0)                     | duplicate dims are not allowed
    x.movedim((0, 0), (0, 1))           | repeated dim in `source`
    x.movedim((0, 1), (0,))             | should contain the same number of dims
    x.flatten(1, 0)                     | start_dim cannot come after end_dim
    x.diagonal(0, 1, -1)                | diagonal dimensions cannot be identical
"""
DTYPES = """
    i += 1.5                            | result type Float can't be cast to the desired output type Long
    i /= 2                              | can't be cast to the desired output type
    i.sqrt_()                           | can't be cast to the desired output type
    i.pow_(0.5)                         | can't be cast to the desired output type
    i.clamp_(0.5, 1.5)                  | can't be cast to the desired output type
    x *= 1j                             | can't be cast to the desired output type
    torch.add(x, x, out=i)              | can't be cast to the desired output type
    i //= 0                             | ZeroDivisionError
    i %= i                              | ZeroDivisionError
    i **= -1                            | Integers to negative integer powers are not allowed
    u **= 300                           | without overflow
    u.fill_(300)                        | without overflow
    u.clamp_(0, 300)                    | without overflow
    i[0] = nan                          | without overflow
    x[0] = 1j                           | without overflow
    x.half().masked_fill(mask, -1e9)    | without overflow
    1 - mask                            | use the `~` or `logical_not()` operator instead
    v -= mask                           | with a bool tensor is not supported
    mask.neg_()                         | on a bool tensor is not supported
    ~x                                  | only implemented on integer and Boolean-type tensors
    x &= x                              | not implemented for 'Float'
    x.add_(x, alpha=True)               | Boolean alpha only supported for Boolean results
    i.sub_(i, alpha=0.5)                | argument alpha must not be a floating point number
    x.add_(x, alpha=1j)                 | argument alpha must not be a complex number
    i.addcdiv_(i, i)                    | Integer division with addcdiv is no longer supported
    x.lerp_(x.double(), 0.5)            | for `end` but got dtype
    i.mean()                            | could not infer output dtype. Input dtype must be either
    x.mean(dtype=torch.int64)           | could not infer output dtype. Optional dtype must be either
    i.std()                             | only support floating point and complex dtypes
    i.norm()                            | Expected a floating point or complex tensor as input
    x.norm(dtype=torch.float16)         | should be convertible without narrowing
    i.softmax(0)                        | not implemented for 'Long'
    mask.argmax()                       | does not support bool input
    x.cumsum_(0, dtype=torch.float64)   | Bad in-place call
    x @ x.T.double()                    | the same dtype
    x.isclose(i)                        | Float did not match Long
    x.imag                              | imag is not implemented for tensors with non-complex dtypes
    x.masked_fill_(i, 0)                | only supports boolean masks
    x.masked_select(i)                  | expected BoolTensor for mask
    torch.where(x, x, x)                | where expected condition to be a boolean tensor
"""
INDICES = """
    x[2]                                | index 2 is out of bounds for dimension 0 with size 2
    x[0, -4] = 1                        | index -4 is out of bounds for dimension
    x[:, [0, 3]]                        | index 3 is out of bounds for dimension
    x[[0, 2]] = 1                       | index 2 is out of bounds for dimension 0 with size 2
    x[0, 0, 0] = 1                      | too many indices for tensor of dimension 2
    s[0]                                | invalid index of a 0-dim tensor
    x[::-1] = 1                         | step must be greater than zero
    x[::0]                              | slice step cannot be zero
    x[1.0]                              | only integers, slices
    x[v] = 1                            | tensors used as indices must be long, int, byte or bool tensors
    x[k.short()]                        | tensors used as indices must be long, int, byte or bool tensors
    x[mask] = 1                         | The shape of the mask [3] at index 0 does not match
    x[k, t([0, 1, 2])] = 1              | shape mismatch: indexing tensors could not be broadcast together
    x[0] = v[:2]                        | The expanded size of the tensor (3) must match the existing size (2)
    x[k] = v[:2]                        | cannot be broadcast to indexing result of shape [2, 3]
    x[k] = i                            | Index put requires the source and destination dtypes match
    x[0] = [1, 2, 3]                    | can't assign a list to a torch.FloatTensor
    del x[0]                            | Tensor does not support deleting items
    x.index_put_((k, k, k), s)          | too many indices for tensor of dimension 2
    x.select(0, 2)                      | index 2 out of range for tensor of size [2, 3] at dimension 0
    x.gather(1, i)                      | is out of bounds for dimension 1 with size 3
    x.gather(1, -i)                     | is out of bounds for dimension 1 with size 3
    x.gather(1, k)                      | Index tensor must have the same number of dimensions as input tensor
    x.gather(1, x)                      | Expected dtype int32/int64 for index
    x.gather(1, i.T % 2)                | Size does not match at dimension 0
    x.scatter_(1, i + 3, 1)             | is out of bounds for dimension 1 with size 3
    x.scatter_(1, i % 3, i)             | Expected self.dtype to be equal to src.dtype
    x.scatter_(1, i % 3, 1, reduce="x") | reduce argument must be
    x.scatter_add_(1, i % 3, v[None])   | to be no larger size than src
    x.index_select(0, k + 1)            | index out of range in self
    x.index_select(0, i)                | Index is supposed to be a vector
    x.index_add_(0, k[:1] + 2, v[None]) | index 2 is out of bounds for dimension 0 with size 2
    x.index_add_(0, k, v[:2])           | source tensor shape must match self tensor shape
    x.index_add_(0, k, i)               | must have the same scalar type
    x.index_copy_(0, k, v[None])        | Number of indices (2) should be equal to source.size(dim)
    x.index_fill_(0, k + 2, 1)          | is out of bounds for dimension 0 with size 2
"""
ARGUMENTS = """
    torch.sin(1.0)                      | must be Tensor, not float
    torch.sum([1])                      | must be Tensor, not list
    torch.maximum(x, 1)                 | must be Tensor, not int
    x.atan2_(1)                         | must be Tensor, not int
    x.addcmul_(x, 2)                    | must be Tensor, not int
    x.scatter_add_(1, i % 3, 2)         | must be Tensor, not int
    x.index_put_(k, x)                  | must be tuple of Tensors, not Tensor
    torch.cat(x)                        | must be tuple of Tensors, not Tensor
    torch.cat([x, 1])                   | expected Tensor as element 1 in argument 0, but got int
    x + "a"                             | unsupported operand type
    x.clamp_()                          | At least one of 'min' or 'max' must not be None
    x.div_(2, rounding_mode="up")       | expected rounding_mode to be one of None, 'trunc', or 'floor'
    x.isclose(x, rtol=-1)               | rtol must be greater than or equal to zero
    torch.exp(x.requires_grad_(), out=v) | out=... arguments don't support automatic differentiation
"""


@pytest.mark.parametrize(
    "line", lines(SHAPES + DIMENSIONS + DTYPES + INDICES + ARGUMENTS), ids=lambda line: line[:36].strip()
)
def test_refused(line):
    code, phrase = (part.strip() for part in line.split(" | "))
    names = scope(mutagrad)
    ours = attempt(lambda library: exec(code, names), mutagrad)
    theirs = attempt(lambda library: exec(code, scope(library)), torch)
    assert phrase in str(theirs), "PyTorch words it differently"
    assert isinstance(ours, type(theirs))
    assert phrase in str(ours)
    for name, fresh in scope(mutagrad).items():
        if isinstance(fresh, mutagrad.Tensor):
            assert_close(names[name], array(fresh))
            assert names[name]._version == 0
