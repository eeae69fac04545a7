"""Run a program, and pickle its `results` as plain data, so that two libraries' can be compared.

python record.py OUTPUT PROGRAM [ARGS ...]
"""

import pickle
import runpy
import sys

import numpy as np
import torch

if not hasattr(torch, "__mutagrad__"):  # torchvision's compiled ops do not load beside PyTorch's CPU build
    torch.library.register_fake = lambda name: lambda function: function


def plain(value):
    """Each tensor or picture becomes its class, its dtype and its values."""
    if isinstance(value, torch.Tensor):
        return type(value).__name__, str(value.dtype), np.array(value.detach().double().tolist()).reshape(value.shape)
    if hasattr(value, "getpixel"):
        return "picture", "torch.uint8", np.array(value, float)
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    return [plain(item) for item in value] if isinstance(value, list | tuple) else value


if __name__ == "__main__":
    output, *sys.argv = sys.argv[1:]
    with open(output, "wb") as file:
        pickle.dump(plain(runpy.run_path(sys.argv[0])["results"]), file)
