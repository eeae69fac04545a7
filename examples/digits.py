"""Train a small convnet on the handwritten digits that scikit-learn ships."""

from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split
from tqdm import trange

import mutagrad as torch
from mutagrad import nn

EPOCHS, BATCH = 20, 32

torch.manual_seed(0)
digits = load_digits()
parts = train_test_split(digits.images[:, None] / 16, digits.target, test_size=0.2, random_state=0)
images, test_images = (torch.tensor(part, dtype=torch.float32) for part in parts[:2])
labels, test_labels = (torch.tensor(part) for part in parts[2:])

model = nn.Sequential(
    nn.Conv2d(1, 16, 3, padding=1), nn.ReLU(),
    nn.Conv2d(16, 32, 3, padding=1), nn.ReLU(), nn.MaxPool2d(2),
    nn.Flatten(), nn.Dropout(0.3), nn.Linear(32 * 4 * 4, 10),
)  # fmt: skip
optimizer = torch.optim.Adam(model.parameters(), lr=3e-3)

for _ in (progress := trange(EPOCHS, unit="epoch")):
    for batch in torch.randperm(len(images)).split(BATCH):
        loss = nn.functional.cross_entropy(model(images[batch]), labels[batch])
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
    progress.set_postfix(loss=f"{loss:.4f}")

model.eval()
with torch.no_grad():
    accuracy = (model(test_images).argmax(1) == test_labels).float().mean()
print(f"Accuracy on {len(test_images)} held-out images: {accuracy:.1%}")
