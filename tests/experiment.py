"""A working directory in which tests run the real workflow, at the sizes of tiny.yaml."""

import csv
import json
import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import yaml

PROJECT = Path(__file__).parents[1]
# Tests run in DETAIL, from which `Run` reads what was done. BRIEF is what a user sees by default.
DETAIL = {"SNAKEMAKE_LOGGER_MTLOOM_DETAIL": "true"}
BRIEF = {"SNAKEMAKE_LOGGER_MTLOOM_DETAIL": "false"}


@dataclass
class Run:
    """What one call of snakemake did."""

    status: int
    output: str

    @property
    def rules(self):
        """The rules that got a job, whether or not it found its work done."""
        return set(re.findall(r"^(?:local)?rule (\w+):", self.output, re.MULTILINE))

    @property
    def trained(self):
        """Updates made, by job."""
        updates = {}
        pattern = r"^\[(.+?)\] \S+: (?:training|resuming at (\d+)) up to update (\d+)"
        for job, start, end in re.findall(pattern, self.output, re.MULTILINE):
            updates[job] = updates.get(job, 0) + int(end) - int(start or 0)
        return updates

    @property
    def decoded(self):
        """Sentences decoded, by job; jobs that decoded none are left out."""
        found = re.findall(r"^\[(.+?)\] Translating (\d+) sentences", self.output, re.MULTILINE)
        return {job: int(count) for job, count in found if int(count)}


class Experiment:
    def __init__(self, folder, data, encoder):
        self.folder = folder
        self.data = folder / "data"
        shutil.copytree(data, self.data)
        self.config = yaml.safe_load((PROJECT / "tests/tiny.yaml").read_text())
        self.config = json.loads(json.dumps(self.config))  # parts shared by YAML anchors come apart
        self.set({"data": "data", "qe.encoder": str(encoder)})

    def set(self, settings):
        """Change settings, given by their dotted names."""
        for name, value in settings.items():
            *groups, key = name.split(".")
            group = self.config
            for each in groups:
                group = group.setdefault(each, {})
            group[key] = value
        (self.folder / "config.yaml").write_text(yaml.safe_dump(self.config))

    def command(self, *arguments, project=PROJECT):
        snakemake = [sys.executable, "-m", "snakemake", "--snakefile", project / "Snakefile"]
        return [*map(str, [*snakemake, "--directory", self.folder, *arguments])]

    def run(self, *arguments, check=True, project=PROJECT, environment=None):
        done = subprocess.run(
            self.command(*arguments, project=project),
            cwd=self.folder,
            env=os.environ | {"HF_HUB_OFFLINE": "1"} | (environment or {}),
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        assert not check or done.returncode == 0, done.stdout[-6000:]
        return Run(done.returncode, done.stdout)

    def lines(self, path):
        return (self.folder / path).read_bytes().decode().split("\n")[:-1]

    def table(self, path):
        return list(csv.DictReader(self.lines(path), delimiter="\t", quoting=csv.QUOTE_NONE))
