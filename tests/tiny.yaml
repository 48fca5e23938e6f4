# Every stage, at the least size that still exercises it.
preset: sample
precision: fp32
text: {merges: 60}
nmt:
  transformer: &model {encoder_layers: 1, decoder_layers: 1, width: 16, feed_forward: 32, heads: 2}
  dynconv: {<<: *model, kernels: [3]}
  training: &training {updates: 12, batch_tokens: 256, warmup: 2, validate_every: 6}
  bt: *training
  ft_kd: *training
  ft: *training
  best_bt: *training
  best_ft: *training
  average_last: 2
  distillation: {beam: 2}
  search: {beam: 2}
qe:
  folds: 2
  xlmr:
    layers: 2
    frozen_layers: 1
    fine_tuning: &stage {updates: 6, batch_size: 8, warmup: 0, validate_every: 3}
  encdec:
    architecture: *model
    pre_training: *training
    # As in 0.2.0's preset, whose experiment test_upgrade.py continues.
    fine_tuning: {<<: *stage, epochs: 4, learning_rate: 5.0e-4}
  estimator: {hidden: 8, training: *stage}
  best: {frozen_layers: 1, training: *stage}
  pseudo_pe: {search: {beam: 1}}
compute: {gpus: 0, threads: 1}
