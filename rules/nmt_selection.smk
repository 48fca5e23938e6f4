# Choosing training text: lines are rated a shard at a time, and the best share is kept.


rule pair_up:
    input:
        unpack(corpora.sieved_texts),
    output:
        pairs=PAIRED,
    log:
        "logs/pair_up/{src}_{tgt}.{corpus}.log",
    wildcard_constraints:
        corpus=corpora.named("filter"),
    localrule: True
    params:
        **step("selection.keeping:pair_up"),
    shell:
        RUN


rule rate_pairs:
    """By a QE model, or by translation models in either direction."""
    input:
        unpack(corpora.raters),
        pairs=SHARD + ".input.txt",
    output:
        ratings=SHARD + ".txt",
    log:
        "logs/rate_pairs/{src}_{tgt}.{corpus}.{share}.{shard}.log",
    wildcard_constraints:
        corpus=corpora.named("filter"),
    threads: machine.threads
    resources:
        **machine.resources(mem_gb=8, hours=4, gpus=machine.gpus),
    params:
        **step(corpora.rating_step, gpus=machine.gpus, precision=settings.precision),
    shell:
        RUN


rule filter_pairs:
    input:
        pairs=PAIRED,
        parts=corpora.parts,
    output:
        source=TEXT + "/{corpus}.source.txt",
        target=TEXT + "/{corpus}.target.txt",
    log:
        "logs/filter_pairs/{src}_{tgt}.{corpus}.log",
    wildcard_constraints:
        corpus=corpora.named("filter"),
    localrule: True
    params:
        **step("selection.keeping:keep_pairs", keep=corpora.share_kept, seed=settings.seed),
    shell:
        RUN


rule learn_domain:
    """What tells the training text from the text to select from."""
    input:
        unpack(corpora.domain_inputs),
    output:
        domain=DOMAIN,
    log:
        "logs/learn_domain/{src}_{tgt}.{corpus}.log",
    wildcard_constraints:
        corpus=corpora.named("select", suffix=r"\.(?:source|target)"),
    threads: machine.text_threads
    resources:
        **machine.resources(mem_gb=4, hours=2),
    params:
        **step("selection.domain:learn_domain"),
    shell:
        RUN


rule rate_lines:
    input:
        domain=DOMAIN,
        text=SHARD + ".input.txt",
    output:
        ratings=SHARD + ".txt",
    log:
        "logs/rate_lines/{src}_{tgt}.{corpus}.{share}.{shard}.log",
    wildcard_constraints:
        corpus=corpora.named("select", suffix=r"\.(?:source|target)"),
    resources:
        **machine.resources(mem_gb=2, hours=1),
    params:
        **step("selection.domain:rate_by_domain"),
    shell:
        RUN


rule select_lines:
    input:
        unpack(corpora.selection_inputs),
    output:
        kept=TEXT + "/{corpus}.{side}.txt",
    log:
        "logs/select_lines/{src}_{tgt}.{corpus}.{side}.log",
    wildcard_constraints:
        corpus=corpora.named("select"),
    localrule: True
    params:
        **step("selection.keeping:keep_lines", keep=corpora.share_kept, seed=settings.seed),
    shell:
        RUN
