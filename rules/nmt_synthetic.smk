# Synthetic training pairs: back-translation and distillation, a job for each shard.
from mtloom.workflow.corpus_jobs import CorpusJobs

corpora = CorpusJobs(graph, data)


rule select_shard:
    """The lines of one job, so that no GPU waits while the whole text is read."""
    input:
        text=corpora.shared_text,
    output:
        lines=SHARD + ".input.txt",
    log:
        "logs/select_shard/{src}_{tgt}.{corpus}.{share}.{shard}.log",
    wildcard_constraints:
        corpus=corpora.named(suffix=r"(?:\.source|\.target)?"),
    localrule: True
    params:
        **step(
            "engines.shards:select_shard",
            share=lambda w: (int(w.share), corpora.shares(w)),
            shard=lambda w: (int(w.shard), corpora.shards),
            seed=settings.seed,
        ),
    shell:
        RUN


rule back_translate:
    """A reverse model translates one shard of its share of the target text."""
    input:
        unpack(lambda w: engine_inputs(corpora.translator(w))),
        text=SHARD + ".input.txt",
    output:
        translation=SHARD + ".txt",
    log:
        "logs/back_translate/{src}_{tgt}.{corpus}.{share}.{shard}.log",
    wildcard_constraints:
        corpus=corpora.named("back_translate", by_service=False),
    threads: machine.threads
    resources:
        **machine.resources(mem_gb=8, hours=4, gpus=machine.gpus),
    params:
        **step(
            lambda w: engine_step(corpora.translator(w)),
            gpus=machine.gpus,
            more=corpora.translator_arguments,
        ),
    shell:
        RUN


use rule back_translate as distil with:
    log:
        "logs/distil/{src}_{tgt}.{corpus}.{share}.{shard}.log",
    wildcard_constraints:
        corpus=corpora.named("translate", by_service=False),


# Local, because compute nodes often have no network.
rule corpus_from_service:
    input:
        text=SHARD + ".input.txt",
    output:
        translation=SHARD + ".txt",
    log:
        "logs/corpus_from_service/{src}_{tgt}.{corpus}.{share}.{shard}.log",
    wildcard_constraints:
        corpus=corpora.named("back_translate", "translate", by_service=True),
    localrule: True
    params:
        **step(
            ENGINE_STEPS["http"],
            more=corpora.translator_arguments,
            speed=lambda w: {"client": corpora.translator(w).outside},
        ),
    shell:
        RUN


rule merge_shards:
    input:
        text=corpora.shared_text,
        parts=corpora.parts,
    output:
        translation=TEXT + "/{corpus}.{side}.txt",
    log:
        "logs/merge_shards/{src}_{tgt}.{corpus}.{side}.log",
    wildcard_constraints:
        corpus=corpora.named("back_translate", "translate"),
    localrule: True
    params:
        **step("engines.shards:merge_shards", more=corpora.merging_settings),
    shell:
        RUN
