"""torchvision's data sets, on files in their formats."""

import pickle
from pathlib import Path

import numpy as np
import PIL.Image
import torch
from torch.utils.data import DataLoader, random_split
from torchvision import datasets, transforms
from torchvision.datasets.utils import calculate_md5
from torchvision.transforms import v2

random = np.random.default_rng(0)
for number in range(6):
    folder = Path("pictures", ["cat", "dog"][number % 2])
    folder.mkdir(parents=True, exist_ok=True)
    PIL.Image.fromarray(random.integers(0, 256, (20, 24, 3), dtype=np.uint8)).save(folder / f"{number}.png")

Path("cifar-10-batches-py").mkdir(exist_ok=True)
batch, meta = Path("cifar-10-batches-py/data_batch_1"), Path("cifar-10-batches-py/batches.meta")
batch.write_bytes(pickle.dumps({"data": random.integers(0, 256, (6, 3072), dtype=np.uint8), "labels": [0, 1] * 3}))
meta.write_bytes(pickle.dumps({"label_names": ["plane", "car"]}))


class TinyCIFAR(datasets.CIFAR10):
    train_list = test_list = ((batch.name, calculate_md5(batch)),)
    meta = datasets.CIFAR10.meta | {"md5": calculate_md5(meta)}


old = transforms.Compose([transforms.RandomCrop(16), transforms.RandomHorizontalFlip(), transforms.ToTensor()])
new = v2.Compose([v2.ToImage(), v2.RandomCrop(16), v2.ToDtype(torch.float32, scale=True)])
results = {}
for dataset, workers in [
    (datasets.ImageFolder("pictures", old), 0),
    (TinyCIFAR(".", transform=new), 2),
    (datasets.FakeData(6, (3, 20, 20), transform=old), 0),
]:
    torch.manual_seed(0)
    part = random_split(dataset, [5, 1])[0]
    results[type(dataset).__name__] = list(DataLoader(part, batch_size=2, shuffle=True, num_workers=workers))
