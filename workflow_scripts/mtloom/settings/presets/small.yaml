# Real results without a cluster: sized for 2 cores.
text:
  merges: 4000
  max_vocabulary: 10000

nmt:
  transformer: {encoder_layers: 3, decoder_layers: 3, width: 256, feed_forward: 1024, heads: 4}
  dynconv:
    {encoder_layers: 3, decoder_layers: 3, width: 256, feed_forward: 1024, heads: 4,
     kernels: [3, 7, 15]}
  training:
    {updates: 4000, batch_tokens: 4096, learning_rate: 2.0e-3, warmup: 500, validate_every: 500}
  bt: {updates: 10000, accumulate: 1, decay: linear, validate_every: 2000}
  ft_kd: {updates: 2000, learning_rate: 1.0e-3, warmup: 100, decay: linear, validate_every: 500}
  ft: {updates: 2000, learning_rate: 1.0e-3, warmup: 200, validate_every: 250, patience: null}
  best_bt: {updates: 5000, accumulate: 1, decay: linear, validate_every: 2500}
  best_ft: {updates: 3000, learning_rate: 1.5e-3, warmup: 200, validate_every: 1000}
  student: {encoder_layers: 4, decoder_layers: 1, feed_forward: 1024, heads: 4}
  student_training: {updates: 8000, accumulate: 1, decay: linear, validate_every: 2000}
  pretrained: {updates: 1000, batch_tokens: 1024, accumulate: 1, warmup: 50, validate_every: 250}

qe:
  encoder: FacebookAI/xlm-roberta-base
  xlmr:
    layers: 9
    frozen_layers: 7
    adaptation: {updates: 0}
    fine_tuning:
      {epochs: 2, batch_size: 16, learning_rate: 5.0e-5, warmup: 50, decay: linear,
       validate_every: 200}
  encdec:
    architecture: {encoder_layers: 3, width: 256, feed_forward: 1024, heads: 4}
    pre_training:
      {updates: 2500, batch_tokens: 4096, accumulate: 1, learning_rate: 2.0e-3, warmup: 400,
       decay: linear, max_length: 128, validate_every: 500}
    fine_tuning:
      {epochs: 2, batch_size: 16, learning_rate: 1.0e-4, warmup: 50, decay: linear,
       validate_every: 200}
  estimator:
    hidden: 256
    dropout: 0.3
    training: {epochs: 6, batch_size: 32, decay: linear, validate_every: 100}
  pseudo_pe:
    search: {beam: 2}
  best:
    seeds: 1
    training: {epochs: 2, learning_rate: 6.0e-5, warmup: 60, validate_every: 220}

compute:
  shards: 1
