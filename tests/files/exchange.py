"""What the tests of files share."""

import io

import torch as pytorch

import mutagrad

DIRECTIONS = {"ours": (mutagrad, mutagrad), "to_pytorch": (mutagrad, pytorch), "from_pytorch": (pytorch, mutagrad)}


def saved(torch, value, **options):
    file = io.BytesIO()
    torch.save(value, file, **options)
    return file.getvalue()


def loaded(data, torch=mutagrad, **options):
    return torch.load(io.BytesIO(data), **options)


def facts(value):
    """All that a file should keep of a value, in a form that compares across the libraries."""
    if isinstance(value, mutagrad.Tensor | pytorch.Tensor):
        layout = tuple(value.shape), value.stride(), value.storage_offset()
        return type(value).__name__, str(value.dtype), value.requires_grad, *layout, value.tolist(), vars(value)
    if isinstance(value, dict):
        return type(value), [(key, facts(item)) for key, item in value.items()], getattr(value, "_metadata", None)
    if isinstance(value, list | tuple):
        return type(value).__name__, [facts(item) for item in value]
    return repr(value)
