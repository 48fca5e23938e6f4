# Snakemake lays this file over any --profile, key by key. Keep it to what holds on a cluster too.
cores: all
# An interrupted step resumes from its own state, so its half-made outputs can always go.
rerun-incomplete: true
scheduler: greedy
# Progress, warnings and scores. --logger-mtloom-detail gives Snakemake's own output.
logger: mtloom
