import torch

import mylib

ITERATIONS = 20

values = torch.zeros(1 << 17, device="cuda")
for _ in range(ITERATIONS):
    mylib.solve(values)
torch.cuda.synchronize()
