# A QE row's model folder, predictions, scores and submissions, and the table.
QE_MODEL_ROW = qe.rows("train", "from", suffix=RUN_SUFFIX)


rule choose_on_dev:
    """The weights of a row's own model, of the rows beside it, and of cheap features."""
    input:
        unpack(qe.stack_inputs),
    output:
        stack=STACK + ".json",
        cross_validated=STACK + ".dev.txt",
    log:
        "logs/choose_on_dev/{src}_{tgt}.{system}.log",
    wildcard_constraints:
        system=QE_MODEL_ROW,
    localrule: True
    params:
        **step(
            "qe.stacking:choose_on_dev",
            "src",
            features=qe.own_features,
            own_share=lambda w: qe.row(w).own_share,
            seed=settings.seed,
        ),
    shell:
        RUN


rule assemble_qe_model:
    input:
        unpack(qe.model_inputs),
    output:
        model=directory(f"results/models/{QE_ROW}"),
    log:
        "logs/assemble_qe_model/{src}_{tgt}.{system}.log",
    wildcard_constraints:
        system=QE_MODEL_ROW,
    localrule: True
    params:
        **step(
            "qe.qe_folder:assemble",
            "src",
            "tgt",
            engine=qe.model_engine,
            places=lambda w: [place for _, place in qe.members(w)],
            good_labels=settings.qe.good_labels,
        ),
    shell:
        RUN


rule predict_qe:
    """On dev, each row is scored only by the members that held it out."""
    input:
        unpack(qe.prediction_inputs),
        model=f"results/models/{QE_ROW}",
        rows=QE_SET + "/rows.jsonl",
    output:
        predictions=predictions_of(QE_ROW),
        tags=MARKED,
        problems=PROBLEMS,
    log:
        "logs/predict_qe/{src}_{tgt}.{system}.{split}.log",
    wildcard_constraints:
        system=QE_MODEL_ROW,
    threads: machine.threads
    resources:
        **machine.resources(mem_gb=16, hours=1, gpus=machine.gpus),
    params:
        **step("qe.inference:predict", gpus=machine.gpus, precision=settings.precision),
    shell:
        RUN


rule take_qe_predictions:
    """Another system's output."""
    input:
        inputs=QE_SET + "/rows.jsonl",
        also=declared(qe.outside_predictions),
    output:
        predictions=predictions_of(QE_ROW),
    log:
        "logs/take_qe_predictions/{src}_{tgt}.{system}.{split}.log",
    wildcard_constraints:
        system=qe.rows("predictions"),
    localrule: True
    params:
        **step(
            "scoring.results:take_predictions",
            watch=qe.outside_predictions,
            file=lambda w: qe.outside_predictions(w)[0],
            encoding=settings.encoding,
            task="qe",
        ),
    shell:
        RUN


rule submit_qe:
    input:
        predictions=predictions_of(QE_ROW),
        model=f"results/models/{QE_ROW}",
    output:
        ccmt=f"results/submissions/{QE_ROW}.{{split}}.ccmt.txt",
        wmt21=f"results/submissions/{QE_ROW}.{{split}}.wmt21.txt",
        wmt=f"results/submissions/{QE_ROW}.{{split}}.wmt.txt",
    log:
        "logs/submit_qe/{src}_{tgt}.{system}.{split}.log",
    wildcard_constraints:
        system=QE_MODEL_ROW,
    localrule: True
    params:
        **step("formats.submission:submit_qe", "src", "tgt", system_id=lambda w: w.system),
    shell:
        RUN


rule publish_tags:
    input:
        marked=MARKED,
    output:
        tags=TAGS,
    log:
        "logs/publish_tags/{src}_{tgt}.{system}.{split}.log",
    wildcard_constraints:
        system=QE_MODEL_ROW,
    localrule: True
    params:
        **step("qe.tagging:publish_tags"),
    shell:
        RUN


rule submit_words:
    input:
        tags=TAGS,
        rows=QE_SET + "/rows.jsonl",
        model=f"results/models/{QE_ROW}",
    output:
        wmt=f"results/submissions/{QE_ROW}.{{split}}.wmt-words.txt",
    log:
        "logs/submit_words/{src}_{tgt}.{system}.{split}.log",
    wildcard_constraints:
        system=QE_MODEL_ROW,
    localrule: True
    params:
        **step("formats.submission:submit_words", "src", "tgt", system_id=lambda w: w.system),
    shell:
        RUN


rule score_qe:
    input:
        unpack(qe.scoring_inputs),
        also=qe.row_extras,
    output:
        table=f"results/{QE_ROW}.tsv",
        scores=SCORES.replace("{task}", "qe"),
    log:
        "logs/score_qe/{src}_{tgt}.{system}.log",
    wildcard_constraints:
        system=qe.rows(),
    localrule: True
    params:
        **step("scoring.results:score_qe", "system", seed=settings.seed),
    shell:
        RUN


rule tabulate_qe:
    input:
        unpack(tables.inputs),
    output:
        table="results/qe_table.tsv",
    log:
        "logs/tabulate_qe.log",
    localrule: True
    params:
        **step("scoring.results:tabulate", baselines=tables.baselines, columns=["pair", "system"]),
    shell:
        RUN
