"""Three programs that know their own speed and memory. Each writes those to own.json."""
import json
import sys
import time
from pathlib import Path
from typing import Any, Callable

WARM_STEPS = 5


def run(steps: int, step: Callable[[int], object], wait: Callable[[], object]) -> float:
    """The seconds that all steps would have taken at the pace of the warm ones."""
    for index in range(steps):
        if index == WARM_STEPS:
            wait()
            start = time.perf_counter()
        step(index)
    wait()
    return (time.perf_counter() - start) * steps / (steps - WARM_STEPS)


def train(model: Any, steps: int, batch: Callable[[], tuple[Any, Any]]) -> tuple[float, int]:
    import torch
    optimiser = torch.optim.SGD(model.parameters(), 1e-3, momentum=0.9)

    def step(index: int) -> None:
        inputs, labels = batch()
        loss = torch.nn.functional.cross_entropy(model(inputs), labels)
        loss.backward()
        optimiser.step()
        optimiser.zero_grad()
        if index % 20 == 0:
            print(loss.item())

    seconds = run(steps, step, torch.cuda.synchronize)
    return seconds, torch.cuda.memory_stats()["requested_bytes.all.peak"]


def loaded() -> tuple[float, int]:
    """A convolutional network that waits for its data loader's workers."""
    import torch
    from torch import nn

    class Pictures:
        def __len__(self) -> int:
            return 1 << 20

        def __getitem__(self, index: int) -> tuple[Any, int]:
            picture = torch.rand(3, 96 + index % 64, 160).roll(index, 2)
            return nn.functional.interpolate(picture[None], (64, 64), mode="bicubic")[0], index % 10

    layers = [layer for before, after in ((3, 48), (48, 96), (96, 192)) for layer in (
        nn.Conv2d(before, after, 3), nn.BatchNorm2d(after), nn.ReLU(), nn.MaxPool2d(2))]
    batches = iter(torch.utils.data.DataLoader(Pictures(), 48, num_workers=3, pin_memory=True))
    model = nn.Sequential(*layers, nn.Flatten(), nn.Linear(192 * 36, 10)).cuda()

    def batch() -> tuple[Any, Any]:
        pictures, labels = next(batches)
        return pictures.cuda(non_blocking=True), labels.cuda(non_blocking=True)

    return train(model, 200, batch)


def compiled() -> tuple[float, int]:
    """A perceptron under torch.compile with CUDA graphs."""
    import torch
    from torch import nn
    with torch.device("cuda"):
        model = nn.Sequential(*(layer for _ in range(3) for layer in (
            nn.Linear(1000, 1000), nn.GELU(), nn.LayerNorm(1000))))
        data = torch.randn(3000, 1000), torch.randint(1000, (3000,))
    return train(torch.compile(model, mode="reduce-overhead"), 500, lambda: data)


def diffused() -> tuple[float, int]:
    """Spectral diffusion in CuPy, which checks its energy now and then."""
    import cupy
    field = cupy.sin(cupy.arange(1536 * 1536, dtype=cupy.float32)).reshape(1536, 1536)
    damping = cupy.exp(-cupy.linspace(0, 1, 769, dtype=cupy.float32))

    def step(index: int) -> None:
        field[...] = cupy.tanh(cupy.fft.irfft2(cupy.fft.rfft2(field) * damping))
        if index % 25 == 0:
            print(float(cupy.square(field).mean()))

    seconds = run(1000, step, cupy.cuda.Device().synchronize)
    return seconds, cupy.get_default_memory_pool().total_bytes()


if __name__ == "__main__":
    PROGRAMS = {"loaded": loaded, "compiled": compiled, "diffused": diffused}
    Path("own.json").write_text(json.dumps(dict(zip(("seconds", "bytes"),
                                                    PROGRAMS[sys.argv[1]]()))))
