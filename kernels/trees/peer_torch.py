"""The peer: all trees walked a level at a time, with PyTorch's gathers."""
from collections.abc import Callable

import torch

# Keeps each index tensor to about 128 MB.
INSTANCES_A_PASS = 16384


def gathers(inputs: dict[str, torch.Tensor],
            parameters: dict[str, str]) -> Callable[[], dict[str, torch.Tensor]]:
    instances = inputs["features"]
    leaves = inputs["leaves"]
    trees, slots = leaves.shape
    splits = inputs["splits"].reshape(trees, slots, 2)
    features = splits[:, :, 0].long()
    thresholds = splits[:, :, 1].contiguous().view(torch.float32)

    def score(part: torch.Tensor) -> torch.Tensor:
        columns = part.t().contiguous()
        at = torch.ones(trees, len(part), dtype=torch.int64, device=part.device)
        for _ in range(slots.bit_length() - 1):
            right = columns.gather(0, features.gather(1, at)) > thresholds.gather(1, at)
            at = torch.add(right, at, alpha=2)
        return leaves.gather(1, at - slots).sum(0)

    def launch() -> dict[str, torch.Tensor]:
        return {"scores": torch.cat([score(part) for part in instances.split(INSTANCES_A_PASS)])}

    return launch
