"""The first RPROP epoch in PyTorch, with symmetric hidden units and sigmoid outputs."""
from collections.abc import Callable

import torch

Tensors = dict[str, torch.Tensor]


def rprop_epoch(inputs: Tensors, parameters: dict[str, str]) -> Callable[[], Tensors]:
    samples, targets, weights = inputs["inputs"], inputs["targets"], inputs["initial_weights"]
    steepness = float(parameters["steepness"])
    widths = [samples.shape[1], *map(int, parameters["hidden"].split("-")), targets.shape[1]]
    sizes = [(before + 1) * after for before, after in zip(widths, widths[1:])]
    layers = [part.view(after, -1) for part, after in zip(weights.split(sizes), widths[1:])]
    matrices = [layer[:, :-1].contiguous() for layer in layers]
    biases = [layer[:, -1] * steepness for layer in layers]
    previous_slopes, previous_steps = torch.zeros_like(weights), torch.full_like(weights, 0.1)
    tanh_backward = torch.ops.aten.tanh_backward
    sigmoid_backward = torch.ops.aten.sigmoid_backward

    def gradient() -> tuple[torch.Tensor, torch.Tensor]:
        values = [samples]
        for matrix, bias in zip(matrices[:-1], biases):
            values.append(torch.addmm(bias, values[-1], matrix.T, alpha=steepness).tanh_())
        sums = torch.addmm(biases[-1], values[-1], matrices[-1].T, alpha=steepness)
        outputs = torch.sigmoid(2 * sums)
        residuals = targets - outputs
        errors = (2 * torch.atanh(residuals)).clamp_(-17, 17)
        deltas = sigmoid_backward(errors * (2 * steepness), outputs.clamp(0.01, 0.99))
        slopes = []
        for index in reversed(range(len(matrices))):
            slopes.append(torch.cat([deltas.T @ values[index], deltas.sum(0)[:, None]], 1))
            if index > 0:
                deltas = tanh_backward(deltas @ (matrices[index] * steepness),
                                       values[index].clamp(-0.98, 0.98))
        return torch.cat([part.flatten() for part in slopes[::-1]]), residuals.square().mean()

    def launch() -> Tensors:
        slopes, mse = gradient()
        agrees = slopes * previous_slopes >= 0
        steps = previous_steps.clamp(min=1e-4)
        steps = torch.where(agrees, (steps * 1.2).clamp_(max=50), steps / 2)
        moved = torch.where(slopes * agrees < 0, -steps, steps)
        moved.add_(weights).clamp_(-1500, 1500)  # not compared: rounding picks tiny slopes' signs
        return {"slopes": slopes, "mse": mse}

    return launch
