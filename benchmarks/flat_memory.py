"""Memory over 100,000 training steps that refresh a buffer with `copy_`, with the garbage collector off.

python benchmarks/flat_memory.py
"""

import gc
import resource
import sys

import mutagrad as torch

gc.disable()
layer, mirror, x = torch.nn.Linear(8, 8), torch.zeros(8, 8), torch.randn(4, 8)
optimizer, blocks = torch.optim.Adam(layer.parameters()), []
for step in range(1, 100_001):
    mirror.copy_(layer.weight)
    loss = (layer(x).tanh() @ mirror - x).square().mean()
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    if not step % 10_000:
        blocks.append(sys.getallocatedblocks())
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        print(f"step {step:7,}: {blocks[-1]:,} Python objects, peak {peak:.1f} MB")
sys.exit(blocks[-1] - blocks[0] > 1000)
