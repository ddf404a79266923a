"""A real slurmctld with no slurmd. It needs no privileges, and has a network and processes of its own."""

import os
import subprocess
from pathlib import Path

from .waiting import wait_until

PROGRAMS = ("slurmctld", "scontrol", "salloc", "squeue", "sinfo", "unshare", "nsenter", "ip")

# With no timeout for slurmd, nodes stay idle, and jobs can be given them.
_CONFIGURATION = """\
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=daemon
AuthType=auth/none
CredType=cred/none
MailProg=/bin/true
SlurmdTimeout=0
StateSaveLocation={folder}
SlurmctldPidFile={folder}/pid
{settings}
{nodes}
PartitionName=all Nodes=ALL Default=YES
"""
_FIRST_SLURMD_PORT = 7001
_START = """\
ip link set lo up
ip address add 127.0.0.2/8 dev lo  # Slurm resolves no address at all while 127.0.0.1 is the only one
exec slurmctld -D -i
"""


class Slurm:
    """As a context manager it is stopped on the way out. `settings` are further lines of slurm.conf."""

    def __init__(self, folder: Path, nodes: list[str], settings: str = "") -> None:
        self.folder = folder
        self._log = folder / "slurmctld.log"
        self._env = {**os.environ, "SLURM_CONF": str(folder / "slurm.conf")}
        lines = [f"NodeName={name} NodeAddr=127.0.0.1 Port={port} State=IDLE"
                 for port, name in enumerate(nodes, _FIRST_SLURMD_PORT)]
        (folder / "slurm.conf").write_text(
            _CONFIGURATION.format(folder=folder, settings=settings, nodes="\n".join(lines)))
        with self._log.open("w") as log:
            self._process = subprocess.Popen(
                ["unshare", "--map-user=daemon", "--map-group=daemon", "--keep-caps", "--net", "--pid", "--kill-child",
                 "sh", "-ec", _START], cwd=folder, env=self._env, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        try:
            wait_until(lambda: "Running as primary" in self.log or self._process.poll() is not None, "slurmctld")
            if self._process.poll() is not None:
                raise RuntimeError(f"slurmctld ended:\n{self.log}")
        except BaseException:
            self.stop()
            raise

    @property
    def log(self) -> str:
        return self._log.read_text()

    def run(self, *command: object, env: dict[str, str] | None = None) -> "subprocess.CompletedProcess[str]":
        """Runs a command that can reach slurmctld, as Slurm's own user."""
        enter = ["nsenter", f"--target={self._process.pid}", "--user", "--net", "--preserve-credentials"]
        return subprocess.run([*enter, *map(str, command)], cwd=self.folder, env=self._env | (env or {}),
                              stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=120)

    def output(self, *command: object) -> str:
        ran = self.run(*command)
        if ran.returncode != 0:
            raise RuntimeError(f"{command} exited with {ran.returncode}:\n{ran.stderr}")
        return ran.stdout

    def start_job(self, nodes: list[str], name: str = "job") -> str:
        """Gives the id of a job that holds these nodes, and that squeue lists as running."""
        self.output("salloc", "--no-shell", "--job-name", name, "--nodelist", ",".join(nodes), "--nodes", len(nodes))
        return self.output("squeue", "--noheader", "--nodelist", nodes[0], "--format", "%i").strip()

    def drained(self) -> dict[str, str]:
        """The whole reason, for each node that is drained or draining."""
        lines = self.output("sinfo", "--noheader", "--Node", "--states", "drain", "--format", "%N %E").splitlines()
        return {node: reason for node, _, reason in (line.partition(" ") for line in lines)}

    def stop(self) -> None:
        self._process.kill()
        self._process.wait()

    def __enter__(self) -> "Slurm":
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
