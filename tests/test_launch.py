import errno

import numpy
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from support import check, kernelgate


def serve(device, **parameters):
    kernelgate("check", "--device", device, "--filter", "launch/pool_8_threads", "--dump", "dump",
               "--set=kernel=counting",
               *(f"--set={name}={value}" for name, value in parameters.items()))
    return [numpy.fromfile(f"dump/launch/pool_8_threads/{buffer}.bin", "i4").tolist()
            for buffer in ("statuses", "counters")]


@settings(max_examples=10, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(threads=st.integers(1, 64), requests=st.integers(1, 500), fail_every=st.integers(1, 9))
def test_every_request_that_does_not_fail_is_counted_once(device, threads, requests, fail_every):
    statuses, counters = serve(device, threads=threads, requests=requests, fail_every=fail_every)
    assert statuses == [0 if index % fail_every else errno.EINVAL for index in range(requests)]
    assert sum(counters) == statuses.count(0)


def test_one_client_takes_the_contexts_in_turn(device):
    assert serve(device, threads=1, requests=40)[1] == [10] * 4


@pytest.mark.parametrize("name, value", [("threads", 0), ("threads", 65), ("requests", 0),
                                         ("requests", "1M"), ("kernel", "busy")])
def test_a_bad_parameter_is_rejected_by_name(name, value):
    assert name in check("cpu", "launch/pool_1_thread", status=2, **{name: value}).stderr
