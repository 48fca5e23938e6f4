"""A private copy of the project, to edit; and cheap jobs that do as a test tells them."""

import json
import os
import shutil
import subprocess
import sys
import time

from experiment import PROJECT, Run

PROFILE = ["--profile", "profiles/slurm", "--slurm-init-seconds-before-status-checks", "1"]
STEP = '''
import json, os, signal, subprocess, time
from pathlib import Path
from mtloom.errors import UserError
from mtloom.progress import log

def act(name: str, actions: list[str], result: Path, job):
    """Each try takes the next of `actions`, and the last one repeats."""
    if job.rank:
        if actions == ["busy"]:
            raise UserError("The GPU is busy.")
        return
    Path("tries").mkdir(exist_ok=True)
    number = len(list(Path("tries").glob(f"{name}.*")))
    seen = {k: x for k, x in os.environ.items() if k.startswith(("SLURM_JOB_ID", "CUDA", "OMP"))}
    Path(f"tries/{name}.{number}").write_text(json.dumps(seen))
    action, *partners = actions[min(number, len(actions) - 1)].split()
    if action == "refuse":
        log.info("Reading.")
        log.warning("Line 2 is odd.")
        raise UserError("Line 3 is wrong. Mend it.")
    if action == "die":
        os.kill(os.getpid(), signal.SIGKILL)
    if action == "meet":
        while not all(Path(f"tries/{other}.0").exists() for other in partners):
            time.sleep(0.1)
    if action in ("busy", "wait"):  # as in a rendezvous, with nothing saved
        (job.scratch / "ranks/meeting").write_text(str(number))
        subprocess.run(os.path.expandvars(" ".join(partners)).split() or "true", check=True)
        time.sleep(600)
    if action == "save":
        (job.scratch / "state").write_text(str(number))
        subprocess.run(os.path.expandvars(" ".join(partners)).split(), check=True)
        time.sleep(600)
    result.write_text(name)
'''

RULE = """
PROBES = {probes}

for name, (gpus, actions) in PROBES.items():

    rule:
        name: name
        input:
            # Queued between two jobs that wait for each other, one that needs all GPUs stops both.
            also=["left.txt", "right.txt"] if gpus > 1 and "left" in PROBES else [],
        output:
            result=f"{{name}}.txt",
        log:
            f"logs/{{name}}.log",
        threads: {threads}
        resources:
            **machine.resources(mem_gb=1, hours=1, gpus=gpus),
        params:
            **step("probe:act", gpus=gpus, name=name, actions=actions),
        shell:
            RUN
"""


def copy_project(folder):
    """Returns the environment in which the copy's code runs."""
    for name in ("workflow_scripts", "recipes", "rules", "envs", "profiles"):
        shutil.copytree(PROJECT / name, folder / name)
    for name in ("Snakefile", "config.yaml"):
        shutil.copy(PROJECT / name, folder)
    return {"PYTHONPATH": str(folder / "workflow_scripts")}


def wait_until(condition, process, seconds=300):
    """For something that `process` brings about."""
    deadline = time.monotonic() + seconds
    while not condition():
        assert process.poll() is None and time.monotonic() < deadline
        time.sleep(0.05)


class Started:
    """Snakemake in the background, in a process group of its own."""

    def __init__(self, command, folder, environment=None):
        self.log = folder / f"snakemake-{time.monotonic_ns()}.txt"
        with self.log.open("w") as file:
            self.process = subprocess.Popen(
                command,
                cwd=folder,
                env=os.environ | {"HF_HUB_OFFLINE": "1"} | (environment or {}),
                stdout=file,
                stderr=file,
                start_new_session=True,
            )

    def finish(self, seconds=600):
        try:
            return Run(self.process.wait(seconds), self.log.read_text())
        finally:
            self.process.kill()


class Probes:
    """An experiment from `mtloom init` with a rule for each of `probes`: (GPUs, actions)."""

    def __init__(self, folder, probes, threads=1):
        self.folder = self.workdir = folder / "experiment"
        self.environment = copy_project(folder)
        (folder / "workflow_scripts/mtloom/probe.py").write_text(STEP)
        subprocess.run([sys.executable, "-m", "mtloom", "init", self.folder], check=True)
        with (self.folder / "Snakefile").open("a") as file:
            file.write(RULE.format(probes=probes, threads=threads))

    def start(self, *arguments, **environment):
        command = [sys.executable, "-m", "snakemake", *arguments]
        return Started(command, self.folder, self.environment | environment)

    def tries(self, name):
        """The environment of each try."""
        return [json.loads(x.read_text()) for x in sorted(self.workdir.glob(f"tries/{name}.*"))]
