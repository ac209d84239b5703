"""A one-node Slurm on loopback, with its own key, socket, ports and state."""
import contextlib
import getpass
import os
import shutil
import socket
import subprocess
import tempfile
import time
from pathlib import Path

SETTINGS = """
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
SlurmUser={user}
SlurmdUser={user}
AuthInfo=socket={home}/munge.socket
StateSaveLocation={home}/state
SlurmdSpoolDir={home}/spool
SlurmctldPidFile={home}/slurmctld.pid
SlurmdPidFile={home}/slurmd.pid
ProctrackType=proctrack/pgid
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_interval=1
NodeName=localhost NodeAddr=127.0.0.1 CPUs=2
PartitionName=all Nodes=ALL Default=YES
"""


def can_run():
    """Slurm's daemons listen on the address of the host's name."""
    try:
        is_loopback = socket.gethostbyname(socket.gethostname()).startswith("127.")
    except OSError:
        return False
    return is_loopback and all(map(shutil.which, ("slurmctld", "slurmd", "munged")))


def free_ports():
    with socket.create_server(("127.0.0.1", 0)) as one, \
            socket.create_server(("127.0.0.1", 0)) as other:
        return one.getsockname()[1], other.getsockname()[1]


@contextlib.contextmanager
def daemon(command, environment, is_ready):
    with subprocess.Popen(command, env=environment) as process:
        try:
            deadline = time.monotonic() + 30
            while not is_ready():
                assert process.poll() is None and time.monotonic() < deadline, command
                time.sleep(0.1)
            yield
        finally:
            process.terminate()


@contextlib.contextmanager
def slurm_cluster():
    """Yields the environment in which Slurm's commands reach it."""
    with contextlib.ExitStack() as stack:
        home = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        home.chmod(0o755)  # munged insists
        (home / "slurm.conf").write_text(
            SETTINGS.format(home=home, user=getpass.getuser(), ports=free_ports()))
        (home / "spool").mkdir()
        environment = {"PATH": os.environ["PATH"], "SLURM_CONF": str(home / "slurm.conf")}
        subprocess.run(["mungekey", f"--keyfile={home}/key"], check=True)

        def node_state():
            return subprocess.run(["sinfo", "-h", "-o%t"], env=environment, capture_output=True,
                                  text=True).stdout.strip()

        munged = ["munged", "--foreground", f"--socket={home}/munge.socket",
                  *(f"--{name}-file={home}/{name}" for name in ("key", "pid", "seed"))]
        stack.enter_context(daemon(munged, environment, (home / "munge.socket").exists))
        stack.enter_context(daemon(["slurmctld", "-D"], environment, node_state))
        stack.enter_context(daemon(["slurmd", "-D", "-N", "localhost"], environment,
                                   lambda: node_state() == "idle"))
        yield environment
