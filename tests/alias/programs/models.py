"""A training step of each of torchvision's models that is named, with weights that both libraries draw alike."""

import sys

import torch
from torchvision import models

SMALL = {
    "vit": lambda: models.VisionTransformer(32, 8, 2, 2, 16, 32, num_classes=5),
    "swin": lambda: models.SwinTransformer([4, 4], 8, [2, 2], [2, 2], [2, 2], num_classes=5),
    "convnext": lambda: models.ConvNeXt([models.convnext.CNBlockConfig(8, None, 2)], 0.1, num_classes=5),
    "densenet": lambda: models.DenseNet(4, (2, 2), 8, num_classes=5),
}
SIDES = {"vit": 32, "inception_v3": 299, "maxvit_t": 224}
results = {}

for name in sys.argv[1:]:
    torch.manual_seed(0)
    model = SMALL[name]() if name in SMALL else models.get_model(name, num_classes=5)
    model.double()  # in float32, rounding flips enough ReLUs to show in the gradient
    generator = torch.Generator().manual_seed(1)
    with torch.no_grad():
        for parameter in model.parameters():
            if parameter.dim() > 1:
                parameter.uniform_(-1, 1, generator=generator).mul_((3 / parameter[0].numel()) ** 0.5)
    side = SIDES.get(name, 64)
    images = torch.rand(3, 3, side, side, generator=generator).double()
    results[f"{name} keys"] = [(key, tuple(value.shape)) for key, value in model.state_dict().items()]
    torch.manual_seed(2)
    logits = model(images)
    logits = getattr(logits, "logits", logits)
    torch.nn.functional.cross_entropy(logits, torch.tensor([0, 1, 4])).backward()
    results[f"{name} logits"] = logits
    results[f"{name} gradient"] = torch.stack([p.grad.norm() for p in model.parameters() if p.grad is not None]).norm()
    with torch.inference_mode():
        results[f"{name} eval"] = model.eval()(images)
