# A rule for each way in which a recipe makes a translation model.


rule train_nmt:
    input:
        unpack(nmt.training_inputs),
    output:
        model=directory(NMT_MODEL),
        checkpoints=directory(CHECKPOINTS),
        curve=NMT_CURVE,
    log:
        "logs/train_nmt/{src}_{tgt}.{name}.log",
    wildcard_constraints:
        name=nmt.models("train"),
    conda:
        "../envs/fairseq.yaml" if nmt.uses_fairseq else None
    threads: machine.training_threads
    resources:
        **machine.resources(mem_gb=16, hours=24, gpus=machine.training_gpus),
    params:
        **step(
            nmt.training_step,
            gpus=machine.training_gpus,
            more=nmt.training_settings,
            precision=settings.precision,
        ),
    shell:
        RUN


use rule train_nmt as fine_tune_nmt with:
    log:
        "logs/fine_tune_nmt/{src}_{tgt}.{name}.log",
    wildcard_constraints:
        name=nmt.models("from"),


rule fine_tune_pretrained:
    input:
        unpack(nmt.tuning_inputs),
    output:
        model=directory(TUNED),
        curve=TUNED_CURVE,
    log:
        "logs/fine_tune_pretrained/{src}_{tgt}.{name}.log",
    threads: machine.training_threads
    resources:
        **machine.resources(mem_gb=32, hours=24, gpus=machine.training_gpus),
    params:
        **step(
            "engines.fine_tuning:fine_tune",
            gpus=machine.training_gpus,
            more=nmt.tuning_settings,
            precision=settings.precision,
        ),
    shell:
        RUN


rule average:
    input:
        checkpoints=nmt.checkpoints,
    output:
        model=directory(NMT_MODEL),
    log:
        "logs/average/{src}_{tgt}.{name}.log",
    wildcard_constraints:
        name=nmt.models("average"),
    localrule: True
    params:
        **step("nmt.combine:average"),
    shell:
        RUN


rule ensemble:
    input:
        members=lambda w: nmt.pair(w).ensembles[w.name],
    output:
        model=directory(ENSEMBLE),
    log:
        "logs/ensemble/{src}_{tgt}.{name}.log",
    localrule: True
    params:
        **step("nmt.combine:ensemble"),
    shell:
        RUN


rule keep_pairs:
    """For a search that follows fuzzy matches."""
    input:
        unpack(nmt.pairs_inputs),
    output:
        model=directory(WITH_PAIRS),
    log:
        "logs/keep_pairs/{src}_{tgt}.{name}.log",
    localrule: True
    params:
        **step("nmt.combine:keep_pairs"),
    shell:
        RUN
