# Synthetic training pairs: back-translation and distillation, a job for each shard.


rule select_shard:
    """The lines of one decoding job, so that no GPU waits while the whole text is read."""
    input:
        text=nmt.text_to_translate,
    output:
        lines=NMT + "/{corpus}/{share}.{shard}.input.txt",
    log:
        "logs/select_shard/{src}_{tgt}.{corpus}.{share}.{shard}.log",
    wildcard_constraints:
        corpus="back|distilled",
    localrule: True
    params:
        **step(
            "engines.shards:select_shard",
            share=lambda w: (int(w.share), nmt.translators(w)),
            shard=lambda w: (int(w.shard), nmt.shards),
            seed=settings.seed,
        ),
    shell:
        RUN


rule back_translate:
    """A reverse model translates one shard of its share of the monolingual text."""
    input:
        model=lambda w: at(NMT_MODEL, w, name=f"reverse-{int(w.share) + 1}"),
        text=NMT + "/back/{share}.{shard}.input.txt",
    output:
        translation=NMT + "/back/{share}.{shard}.txt",
    log:
        "logs/back_translate/{src}_{tgt}.{share}.{shard}.log",
    threads: machine.threads
    resources:
        **machine.resources(mem_gb=8, hours=4, gpus=machine.gpus),
    params:
        **step(
            "engines.ours:translate_text",
            gpus=machine.gpus,
            search=settings.nmt.back_translation,
            seed=settings.seed,
            precision=settings.precision,
        ),
    shell:
        RUN


rule merge_back_translations:
    input:
        text=TEXT + "/back.target.txt",
        parts=lambda w: nmt.shards_of(w, "back", len(nmt.granularities(w))),
    output:
        translation=TEXT + "/back.source.txt",
    log:
        "logs/merge_back_translations/{src}_{tgt}.log",
    localrule: True
    params:
        **step(
            "engines.shards:merge_shards",
            models=lambda w: len(nmt.granularities(w)),
            seed=settings.seed,
        ),
    shell:
        RUN


rule assemble_teacher:
    input:
        members=lambda w: [at(NMT_MODEL, w, name=f"bt-{number}") for number in nmt.members],
    output:
        model=directory(NMT + "/models/teacher"),
    log:
        "logs/assemble_teacher/{src}_{tgt}.log",
    localrule: True
    params:
        **step("nmt.combine:ensemble"),
    shell:
        RUN


rule distil:
    """The ensemble of the `bt` models translates one shard of the real sources."""
    input:
        model=NMT + "/models/teacher",
        text=NMT + "/distilled/0.{shard}.input.txt",
    output:
        translation=NMT + "/distilled/0.{shard}.txt",
    log:
        "logs/distil/{src}_{tgt}.{shard}.log",
    threads: machine.threads
    resources:
        **machine.resources(mem_gb=8, hours=4, gpus=machine.gpus),
    params:
        **step(
            "engines.ours:translate_text",
            gpus=machine.gpus,
            search=settings.nmt.distillation,
            seed=settings.seed,
            precision=settings.precision,
        ),
    shell:
        RUN


rule merge_distilled:
    input:
        text=TEXT + "/real.source.txt",
        parts=lambda w: nmt.shards_of(w, "distilled", 1),
    output:
        translation=TEXT + "/distilled.target.txt",
    log:
        "logs/merge_distilled/{src}_{tgt}.log",
    localrule: True
    params:
        **step("engines.shards:merge_shards", models=1, seed=settings.seed),
    shell:
        RUN
