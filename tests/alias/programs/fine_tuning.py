"""ResNet-18, from the weights in the cache, fine-tuned on one batch."""

import torch
from torch import nn
from torchvision.models import ResNet18_Weights, resnet18

torch.hub.set_dir("hub")
weights = ResNet18_Weights.DEFAULT
model = resnet18(weights=weights).eval()
torch.manual_seed(0)
results = {"logits": model(weights.transforms(crop_size=64, resize_size=72)(torch.rand(1, 3, 80, 90)))}

model.fc = nn.Linear(model.fc.in_features, 2)
images, labels, losses = torch.rand(8, 3, 48, 48), torch.arange(8) % 2, []
optimizer = torch.optim.SGD(model.train().parameters(), lr=0.001, momentum=0.9)
for _ in range(5):
    optimizer.zero_grad()
    loss = nn.functional.cross_entropy(model(images), labels)
    loss.backward()
    optimizer.step()
    losses.append(loss.item())
assert losses[-1] < losses[0] / 3, losses
results["losses"] = torch.tensor(losses[:2])
