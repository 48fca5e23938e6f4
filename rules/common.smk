import sys
from pathlib import Path

from mtloom.recipes.graph import Graph
from mtloom.recipes.paths import *
from mtloom.settings.load import load_settings
from mtloom.settings.qe import BASES
from mtloom.text.languages import CODE
from mtloom.workflow import hooks
from mtloom.workflow.data import Data
from mtloom.workflow.jobs import ENGINE_STEPS, OTHER, RUN_SUFFIX, Imports, one_of
from mtloom.workflow.jobs import engine_inputs, engine_step
from mtloom.workflow.launch import fix_config
from mtloom.workflow.machine import Machine
from mtloom.workflow.nmt_jobs import NmtJobs
from mtloom.workflow.qe_jobs import QeJobs
from mtloom.workflow.refusal import refusing
from mtloom.workflow.steps import RUN, Steps, declared
from mtloom.workflow.tables import Tables

fix_config(workflow)
with refusing():
    settings = load_settings(config)
    hooks.before_planning(workflow, settings)
    machine = Machine(settings, workflow)
    data = Data(settings, Path(workflow.workdir_init), checks=workflow.is_main_process)
    graph = Graph(settings, data.folder, Path(workflow.workdir_init))
    graph.check()
    unread = data.folder.unread().items()
    notices = [*graph.notices(), *(f"nothing reads {path}: {reason}" for path, reason in unread)]

step = Steps(settings, local=not machine.cluster)
nmt, qe, imports = NmtJobs(graph, data), QeJobs(graph, data), Imports(graph)
tables = Tables(graph, data, requested=lambda: workflow.dag_settings.targets)

if workflow.is_main_process:
    note = " (synthetic: its scores say nothing of real text)" if data.name == "sample" else ""
    print(
        f"mtloom: data {data.name}{note}, preset {settings.preset}, device {machine}.",
        *(f"mtloom: {notice}" for notice in notices),
        sep="\n",
        file=sys.stderr,
    )


onstart:
    hooks.start(workflow, machine, step, data)


onerror:
    hooks.explain_failure(workflow)


wildcard_constraints:
    src=CODE,
    tgt=CODE,
    split="[^/]+",
    side="source|target",
    task="nmt|qe",
    name="[^/]+",
    text="[^/]+",
    vocabulary="[^/]+",
    kind=one_of(BASES),
    encoder="encoder" + OTHER,
    adapted="adapted" + OTHER,
    fetched="engine" + OTHER,
    share=r"\d+",
    shard=r"\d+",
    fold=r"\d+",
    repeat=r"\d+",
