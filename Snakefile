from mtloom.workflow.launch import config_files

for path in config_files(workflow):

    configfile: path


include: "rules/common.smk"
include: "rules/data.smk"
include: "rules/text.smk"
include: "rules/nmt_training.smk"
include: "rules/nmt_synthetic.smk"
include: "rules/nmt_selection.smk"
include: "rules/nmt_results.smk"
include: "rules/qe_data.smk"
include: "rules/qe_pseudo_pe.smk"
include: "rules/qe_training.smk"
include: "rules/qe_results.smk"
include: "rules/report.smk"


rule all:
    """The tables, as far as the data allows, and the report."""
    default_target: True
    input:
        tables.default_targets,
        "results/report.html",
    localrule: True
