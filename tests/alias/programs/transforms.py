"""torchvision's transforms and image helpers, v1 and v2."""

import copy
import pickle
import random

import numpy as np
import PIL.Image
import torch
from torchvision import transforms as v1
from torchvision import tv_tensors, utils
from torchvision.transforms import v2

PIXELS = np.random.default_rng(0).integers(0, 256, (24, 32, 3), dtype=np.uint8)
PICTURE = PIL.Image.fromarray(PIXELS)
results = {}


def shared(T):
    bilinear = T.InterpolationMode.BILINEAR
    return [
        T.Resize(16), T.Resize((40, 30), T.InterpolationMode.BICUBIC), T.Resize(12, T.InterpolationMode.NEAREST),
        T.CenterCrop(30), T.RandomCrop(20, padding=2), T.RandomCrop(20, padding=3, padding_mode="reflect"),
        T.Pad(2, padding_mode="edge"), T.Pad([1, 2], padding_mode="symmetric"), T.Pad(1, fill=1),
        T.RandomResizedCrop(16), T.RandomHorizontalFlip(1), T.RandomVerticalFlip(1),
        T.RandomRotation(30, bilinear, expand=True), T.RandomAffine(10, (0.1, 0.1), (0.9, 1.1), 5, bilinear),
        T.RandomPerspective(p=1), T.ElasticTransform(), T.ColorJitter(0.4, 0.4, 0.4), T.ColorJitter(hue=0.2),
        T.Grayscale(3), T.GaussianBlur(3), T.RandomInvert(1), T.RandomSolarize(0.5, 1), T.RandomAutocontrast(1),
        T.RandomAdjustSharpness(2, 1), T.RandomChoice([T.CenterCrop(8), T.Pad(1)]), T.RandomApply([T.Pad(1)], 1),
    ]  # fmt: skip


def record(name, transform, *inputs):
    torch.manual_seed(len(results))
    random.seed(len(results))
    results[f"{len(results)} {name} {type(transform).__name__}"] = transform(*inputs)


for T in v1, v2:
    floats, integers = v1.ToTensor()(PICTURE), T.PILToTensor()(PICTURE)
    for transform in shared(T):
        for kind, image in ("float", floats), ("uint8", integers), ("PIL", PICTURE):
            record(f"{T.__name__} {kind}", transform, image)
    for transform in (
        T.Normalize([0.5] * 3, [0.2] * 3),
        T.RandomErasing(1, value="random"),
        T.ToPILImage(),
        T.TenCrop(8),
    ):
        record(T.__name__, transform, floats)
    for transform in T.RandomPosterize(3, 1), T.RandomEqualize(1), T.ConvertImageDtype(torch.float64):
        record(T.__name__, transform, integers)
    for transform in [T.AutoAugment(), T.RandAugment(), T.TrivialAugmentWide()] * 3:
        record(T.__name__, transform, PICTURE)
    results[f"{T.__name__} AugMix"] = T.AugMix()(integers).shape  # Dirichlet draws are not PyTorch's
results["ToTensor"] = [v1.ToTensor()(picture) for picture in (PICTURE, PICTURE.convert("L"), PIXELS, PIXELS / 255)]

image = v2.ToImage()(PICTURE)
boxes = tv_tensors.BoundingBoxes([[2.0, 3, 20, 18], [10, 5, 30, 22]], format="XYXY", canvas_size=(24, 32))
sample = {"image": image, "boxes": boxes, "mask": tv_tensors.Mask(image[0] > 127), "labels": torch.tensor([1, 2])}
for transform in [
    v2.RandomHorizontalFlip(1), v2.RandomResizedCrop(16), v2.RandomZoomOut(p=1), v2.RandomIoUCrop(),
    v2.RandomPhotometricDistort(hue=(0, 0), p=1), v2.SanitizeBoundingBoxes(17), v2.ConvertBoundingBoxFormat("CXCYWH"),
    v2.ScaleJitter((30, 30)), v2.RandomChannelPermutation(), v2.ToPureTensor(),
    v2.Compose([v2.ToDtype(torch.float32, scale=True), v2.GaussianNoise(), v2.Normalize([0.5] * 3, [0.2] * 3)]),
]:  # fmt: skip
    record("sample", transform, sample)
batch = torch.stack([floats, floats.flip(-1), 1 - floats])
for transform in v2.MixUp(num_classes=3), v2.CutMix(num_classes=3):
    results[type(transform).__name__] = transform(batch, torch.arange(3))[1].sum(1)

results["classes"] = [
    image + 1, 1 - image, image[0], image.float(), image.clone(), image.to(torch.float32), image.detach(),
    torch.cat([image, image]), image.clone().add_(1), copy.deepcopy(boxes), pickle.loads(pickle.dumps(boxes)),
    repr(boxes), tv_tensors.wrap(boxes * 2, like=boxes).canvas_size, torch.utils.data.default_collate([image, image]),
]  # fmt: skip
with tv_tensors.set_return_type("TVTensor"):
    results["kept classes"] = [image + 1, image.float(), image.chunk(3)]

results["make_grid"] = utils.make_grid(batch * 3 - 1, nrow=2, normalize=True, scale_each=True, pad_value=0.5)
results["boxes"] = utils.draw_bounding_boxes(image, boxes, colors="red")
results["masks"] = utils.draw_segmentation_masks(image, sample["mask"], colors="blue")
utils.save_image(batch, "batch.png")
results["save_image"] = PIL.Image.open("batch.png")
