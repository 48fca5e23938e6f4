# A translation row's model folder, predictions, scores and submissions, and the table.


rule try_search:
    """Dev, translated with one of a row's several searches."""
    input:
        unpack(lambda w: engine_inputs(nmt.trial_engine(w))),
        text=TEXT + "/sets/dev/source.txt",
    output:
        translation=TRIAL,
    log:
        "logs/try_search/{src}_{tgt}.{system}.{trial}.log",
    wildcard_constraints:
        system=nmt.rows_by("nmt"),
        trial=r"\d+",
    threads: machine.threads
    resources:
        **machine.resources(mem_gb=8, hours=1, gpus=machine.gpus),
    params:
        **step(
            lambda w: engine_step(nmt.trial_engine(w)),
            gpus=machine.gpus,
            more=lambda w: nmt.engine_arguments(w, nmt.trial_engine(w)),
        ),
    shell:
        RUN


rule choose_search:
    input:
        trials=nmt.trials,
        references=TEXT + "/sets/dev/references.jsonl",
    output:
        chosen=CHOSEN,
    log:
        "logs/choose_search/{src}_{tgt}.{system}.log",
    wildcard_constraints:
        system=nmt.rows_by("nmt"),
    localrule: True
    params:
        **step(
            "selection.searches:choose_search",
            searches=lambda w: nmt.row(w).searches,
            lang=lambda w: w.tgt,
            seed=settings.seed,
        ),
    shell:
        RUN


rule assemble_nmt_model:
    input:
        unpack(nmt.assembling_inputs),
    output:
        model=directory(f"results/models/{NMT_ROW}"),
    log:
        "logs/assemble_nmt_model/{src}_{tgt}.{system}.log",
    wildcard_constraints:
        system=nmt.rows_by("nmt"),
    localrule: True
    params:
        **step(nmt.assembling_step, more=nmt.assembling_settings),
    shell:
        RUN


rule translate_set:
    input:
        unpack(lambda w: engine_inputs(nmt.row_engine(w))),
        text=TEXT_SET + "/source.txt",
    output:
        translation=predictions_of(NMT_ROW),
    log:
        "logs/translate_set/{src}_{tgt}.{system}.{split}.log",
    wildcard_constraints:
        system=nmt.rows_by("nmt", "transformers"),
    threads: machine.threads
    resources:
        **machine.resources(mem_gb=8, hours=1, gpus=machine.gpus),
    params:
        **step(
            lambda w: engine_step(nmt.row_engine(w)),
            gpus=machine.gpus,
            more=lambda w: nmt.engine_arguments(w, nmt.row_engine(w)),
        ),
    shell:
        RUN


rule translate_set_by_service:
    input:
        text=TEXT_SET + "/source.txt",
    output:
        translation=predictions_of(NMT_ROW),
    log:
        "logs/translate_set_by_service/{src}_{tgt}.{system}.{split}.log",
    wildcard_constraints:
        system=nmt.rows_by("http"),
    localrule: True
    params:
        **step(
            ENGINE_STEPS["http"],
            more=lambda w: nmt.engine_arguments(w, nmt.row_engine(w)),
            speed=lambda w: {"client": nmt.row_engine(w).outside},
        ),
    shell:
        RUN


rule take_nmt_predictions:
    """Another system's output."""
    input:
        inputs=TEXT_SET + "/source.txt",
        also=declared(nmt.outside_predictions),
    output:
        predictions=predictions_of(NMT_ROW),
    log:
        "logs/take_nmt_predictions/{src}_{tgt}.{system}.{split}.log",
    wildcard_constraints:
        system=nmt.rows("predictions"),
    localrule: True
    params:
        **step(
            "scoring.results:take_predictions",
            watch=nmt.outside_predictions,
            file=lambda w: nmt.outside_predictions(w)[0],
            encoding=settings.encoding,
            task="nmt",
        ),
    shell:
        RUN


rule submit_nmt:
    input:
        predictions=predictions_of(NMT_ROW),
        also=declared(nmt.source_xml),
    output:
        submission=f"results/submissions/{NMT_ROW}.{{split}}.xml",
    log:
        "logs/submit_nmt/{src}_{tgt}.{system}.{split}.log",
    wildcard_constraints:
        system=nmt.rows(suffix=RUN_SUFFIX),
    localrule: True
    params:
        **step(
            "formats.submission:submit_nmt",
            "src",
            "tgt",
            watch=nmt.source_xml,
            source_xml=nmt.source_xml,
            name=lambda w: data.parallel(w.src, w.tgt).named(w.split),
            system_id=lambda w: w.system,
            site=settings.submission.site,
            description=nmt.description,
            encoding=data.encoding,
        ),
    shell:
        RUN


rule score_nmt:
    input:
        unpack(nmt.scoring_inputs),
        also=nmt.row_extras,
    output:
        table=f"results/{NMT_ROW}.tsv",
        scores=SCORES.replace("{task}", "nmt"),
    log:
        "logs/score_nmt/{src}_{tgt}.{system}.log",
    wildcard_constraints:
        system=nmt.rows(),
    localrule: True
    params:
        **step("scoring.results:score_nmt", "system", lang=lambda w: w.tgt, seed=settings.seed),
    shell:
        RUN


rule tabulate_nmt:
    input:
        unpack(tables.inputs),
    output:
        table="results/nmt_{src}_{tgt}_table.tsv",
    log:
        "logs/tabulate_nmt/{src}_{tgt}.log",
    localrule: True
    params:
        **step("scoring.results:tabulate", baselines=tables.baselines, columns=["system"]),
    shell:
        RUN
