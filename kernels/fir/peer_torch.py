"""The peer: PyTorch's conv1d, on rows that were joined to their history beforehand."""
from collections.abc import Callable

import torch


def conv1d(inputs: dict[str, torch.Tensor],
           parameters: dict[str, str]) -> Callable[[], dict[str, torch.Tensor]]:
    rows = torch.cat([inputs["history"][:, 1:], inputs["signal"]], dim=1).unsqueeze(1)
    weights = inputs["taps"].flip(0).view(1, 1, -1)  # conv1d correlates

    def launch() -> dict[str, torch.Tensor]:
        return {"filtered": torch.nn.functional.conv1d(rows, weights)}

    return launch
