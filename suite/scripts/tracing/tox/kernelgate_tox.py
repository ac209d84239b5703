"""The plug-in that kernelgate loads into tox, which would keep the tracer from its commands."""
# mypy: allow-untyped-decorators
from __future__ import annotations

import os
from pathlib import Path
from typing import Any

import pluggy

OURS = ("KERNELGATE_", "CUDA_INJECTION64_PATH", "CUDA_VISIBLE_DEVICES", "PYTHONHASHSEED",
        *os.environ.get("KERNELGATE_PASSED", "").split())


@pluggy.HookimplMarker("tox")
def tox_before_run_commands(tox_env: Any) -> None:
    variables = tox_env.environment_variables
    variables.update({name: value for name, value in os.environ.items() if name.startswith(OURS)},
                     KERNELGATE_TEST_PREFIX=f"{tox_env.name}/")
    for name, value, separator in (("PYTHONPATH", str(Path(__file__).parents[1]), os.pathsep),
                                   ("PYTEST_PLUGINS", "kernelgate_pytest", ",")):
        variables[name] = separator.join(filter(None, (value, variables.get(name))))
