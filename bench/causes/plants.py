"""The twelve edits, and what counts as finding each."""
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

NEAR = 2


@dataclass(frozen=True)
class Plant:
    name: str
    case: str  # a regular expression
    cause: str  # likewise
    file: str
    old: str
    new: str
    slowed: tuple[str, ...] = ()  # the accesses that it slows, where those are not the edit

    def apply(self) -> None:
        text = Path(self.file).read_text()
        assert text.count(self.old) == 1, self.name
        Path(self.file).write_text(text.replace(self.old, self.new))

    def places(self) -> set[int]:
        """The numbers of the edited lines and of those accesses, in the edited file."""
        text = Path(self.file).read_text()
        start = text[:text.index(self.new)].count("\n") + 1
        return ({start + index for index, line in enumerate(self.new.split("\n"))
                 if line not in self.old.split("\n")}
                | {text[:text.index(access)].count("\n") + 1 for access in self.slowed})

    def has_cause(self, words: str) -> bool:
        return bool(re.search(self.cause, words))

    def has_place(self, line: dict[str, Any]) -> bool:
        return line["file"] == self.file and any(abs(line["line"] - place) <= NEAR
                                                 for place in self.places())


def kernel(name: str, function: str, cause: str, old: str, new: str, *slowed: str) -> Plant:
    return Plant(name, f"kernel/{function}|{function}/sum", cause, "kernels.cu", old, new, slowed)


def python(name: str, test: str, cause: str, old: str, new: str) -> Plant:
    return Plant(name, f".*::test_{test}", cause, "layers.py", old, new)


ITERATE = "        relax<<<COUNT / BLOCK, BLOCK>>>(x, y);"
SMOOTH = "        relax<<<COUNT / BLOCK, BLOCK>>>(x, spare);"
KERNELS = [
    kernel("bank conflicts", "staged", "bank conflicts", "tile[32][33]", "tile[32][32]",
           "= x[place() ^ 32]", "series(tile["),
    kernel("uncoalesced access", "batched", "uncoalesced", "k * BLOCK + threadIdx.x",
           "threadIdx.x * BATCH + k"),
    kernel("divergence", "rotating", "divergence", "threadIdx.x / 32 % 4 == turn",
           "threadIdx.x % 4 == turn"),
    kernel("barriers", "stepped", "barriers", "        sum = sum * ratio + 1;",
           "        sum = sum * ratio + 1;\n        __syncthreads();"),
    kernel("atomics", "tallied", "atomics", "    y[place()] = result;",
           "    y[place()] = result;\n    atomicAdd(&tallies[place() % 128], result);"),
    kernel("cache misses", "corrected", "cache misses", "2654435761u >> 14", "2654435761u >> 7")]
TRITON = [
    python("Triton: no tensor cores", "multiply", "tensor-core", '"tf32"', '"ieee"'),
    python("Triton: uncoalesced access", "double", "uncoalesced",
           "tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)",
           "tl.program_id(0) + tl.arange(0, BLOCK) * tl.num_programs(0)")]
PYTORCH = [
    python("a wait in Python", "train", "a wait", "x.mean()", "x.mean().item()"),
    python("a kept tensor", "watch", "memory.*held", "history.append(x.max())",
           "history.append(x)")]
SOLVER = [
    Plant("a wait in C++", "range/iterate", "a wait", "solver.cu", ITERATE,
          ITERATE + "\n        cudaStreamSynchronize(0);"),
    Plant("an allocation in a loop", "range/smooth", "allocation|freeing memory", "solver.cu",
          SMOOTH, f"        cudaMalloc(&spare, COUNT * sizeof *spare);\n{SMOOTH}\n"
                  "        cudaFree(spare);")]
PLANTS = [*KERNELS, *TRITON, *PYTORCH, *SOLVER]
