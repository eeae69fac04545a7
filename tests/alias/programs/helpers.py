"""einops, torchinfo and safetensors, as their own front pages use them."""

import einops
import safetensors
import safetensors.torch
import torch
import torchinfo
from einops.layers.torch import EinMix, Rearrange, Reduce
from torch import nn

torch.manual_seed(0)
x = torch.rand(2, 3, 4, 4, requires_grad=True)
packed, shapes = einops.pack([x, x[:, 0]], "b *")
outputs = [
    einops.rearrange(x, "b c (h p) (w q) -> b (h w) (p q c)", p=2, q=2),
    einops.rearrange([x, x], "n b c h w -> b (n c) h w"),
    einops.repeat(x, "b c h w -> b c (h 2) w 3"),
    *(einops.reduce(x, "b c (h 2) w -> b h", how) for how in ("min", "max", "sum", "mean", "prod")),
    einops.einsum(x, x, "b c h w, b d h w -> b c d"),
    *einops.unpack(packed, shapes, "b *"),
]
results = {"einops": [*outputs, *torch.autograd.grad(sum(output.square().sum() for output in outputs), x)]}


def network():
    return nn.Sequential(
        nn.Conv2d(3, 4, 3, padding=1),
        nn.BatchNorm2d(4),
        Reduce("b c (h 2) (w 2) -> b c h w", "max"),
        EinMix("b c h w -> b d h w", weight_shape="c d", bias_shape="d", c=4, d=6),
        Rearrange("b c h w -> b (c h w)"),
        nn.Linear(24, 2),
    )


model = network()
model(x).square().sum().backward()
results["layers"] = [model(x), model[3].weight.grad]
columns = ["input_size", "output_size", "num_params", "kernel_size", "mult_adds", "trainable"]
results["torchinfo"] = [
    str(torchinfo.summary(model, (2, 3, 4, 4), col_names=columns, verbose=0)),
    str(torchinfo.summary(nn.Linear(500, 2), (1000, 500), verbose=0)),
    str(torchinfo.summary(nn.LSTM(3, 5, 2), input_data=torch.zeros(7, 1, 3), verbose=0)),
    str(torchinfo.summary(nn.TransformerEncoderLayer(8, 2, 16), (5, 2, 8), verbose=0)),
]

tensors = {str(dtype): (x.detach() * 9).to(dtype) for dtype in (torch.float32, torch.bfloat16, torch.int8, torch.bool)}
tensors |= {"empty": torch.zeros(0, 2), "scalar": torch.tensor(3)}
safetensors.torch.save_file(tensors, "tensors.safetensors", {"format": "pt"})
loaded = safetensors.torch.load_file("tensors.safetensors")
loaded["torch.float32"] += 1  # must not reach the file
results["safetensors"] = [loaded, safetensors.torch.load(safetensors.torch.save(tensors))]
with safetensors.safe_open("tensors.safetensors", "pt") as file:
    results["safe_open"] = [file.get_tensor("torch.float32"), file.get_slice("torch.bfloat16")[1:, :2]]
safetensors.torch.save_file(loaded, "again.safetensors")

model.tied = model[-1]
safetensors.torch.save_model(model, "model.safetensors")
other = network()
other.tied = other[-1]
safetensors.torch.load_model(other, "model.safetensors")
results["save_model"] = other.state_dict()
