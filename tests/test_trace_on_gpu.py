"""The tracer with the real driver and CUPTI, which the other tests replace with fakes."""
import json
import subprocess
from pathlib import Path

import pytest

from projects import NVCC
from support import ROOT, by_name, kernelgate
from traced import FEATURES, launches


@pytest.mark.gpu
def test_every_way_of_launching_is_seen():
    subprocess.run([NVCC, "-arch=native", "-ldl", ROOT / "tests/tracing/features.cu",
                    "-o", "features"], check=True)
    kernelgate("run", "--device", "cuda", "--rounds", 2, "-o", "run.json", "--", "./features")
    assert launches(by_name(json.loads(Path("run.json").read_text()))) == FEATURES
