"""Classify a photo with ResNet-18 and its published ImageNet weights.

    python examples/resnet18.py [photo.jpg]

The weights (47 MB) come from Hugging Face, once. Without an argument it takes a sample photo from scikit-learn.
"""

import sys

import numpy as np
from huggingface_hub import hf_hub_download
from PIL import Image, ImageOps
from sklearn.datasets import load_sample_image

import mutagrad as torch
from mutagrad import nn


class Block(nn.Module):
    def __init__(self, inputs, outputs, stride):
        super().__init__()
        self.conv1 = nn.Conv2d(inputs, outputs, 3, stride, padding=1, bias=False)
        self.bn1 = nn.BatchNorm2d(outputs)
        self.conv2 = nn.Conv2d(outputs, outputs, 3, padding=1, bias=False)
        self.bn2 = nn.BatchNorm2d(outputs)
        self.downsample = nn.Identity()
        if stride != 1:
            self.downsample = nn.Sequential(nn.Conv2d(inputs, outputs, 1, stride, bias=False), nn.BatchNorm2d(outputs))

    def forward(self, x):
        out = self.bn2(self.conv2(self.bn1(self.conv1(x)).relu_()))
        out += self.downsample(x)
        return out.relu_()


def stage(inputs, outputs, stride):
    return nn.Sequential(Block(inputs, outputs, stride), Block(outputs, outputs, 1))


class ResNet18(nn.Module):
    def __init__(self):
        super().__init__()
        self.conv1 = nn.Conv2d(3, 64, 7, stride=2, padding=3, bias=False)
        self.bn1 = nn.BatchNorm2d(64)
        self.maxpool = nn.MaxPool2d(3, stride=2, padding=1)
        self.layer1 = stage(64, 64, 1)
        self.layer2 = stage(64, 128, 2)
        self.layer3 = stage(128, 256, 2)
        self.layer4 = stage(256, 512, 2)
        self.fc = nn.Linear(512, 1000)

    def forward(self, x):
        x = self.maxpool(self.bn1(self.conv1(x)).relu_())
        x = self.layer4(self.layer3(self.layer2(self.layer1(x))))
        return self.fc(x.mean((2, 3)))


def pretrained():
    model = ResNet18()
    model.load_state_dict(torch.load(hf_hub_download("timm/resnet18.a1_in1k", "model.safetensors")))
    return model.eval()


def prepare(photo):
    """The middle of the photo as a batch of one, scaled as the training images were."""
    square = ImageOps.fit(photo.convert("RGB"), (224, 224), Image.Resampling.BICUBIC, bleed=0.025)
    pixels = torch.tensor(np.array(square)) / 255
    pixels = (pixels - torch.tensor([0.485, 0.456, 0.406])) / torch.tensor([0.229, 0.224, 0.225])
    return pixels.permute(2, 0, 1).unsqueeze(0)


def main(path=None):
    photo = Image.open(path) if path else Image.fromarray(load_sample_image("china.jpg"))
    with torch.no_grad():
        logits = pretrained()(prepare(photo))[0]
    for probability, index in zip(*logits.softmax(0).topk(5)):
        print(f"ImageNet class {index.item():3}: {probability.item():.1%}")
    return logits


if __name__ == "__main__":
    main(*sys.argv[1:2])
