# Minutes on 2 cores: enough to learn the sample's grammar, and nothing else.
text:
  merges: 400
  max_vocabulary: 2000

nmt:
  transformer:
    {encoder_layers: 2, decoder_layers: 2, width: 96, feed_forward: 256, heads: 4, dropout: 0.1}
  dynconv:
    {encoder_layers: 2, decoder_layers: 2, width: 96, feed_forward: 256, heads: 4,
     kernels: [3, 7], dropout: 0.1}
  training:
    {updates: 600, batch_tokens: 1024, learning_rate: 4.0e-3, warmup: 100, decay: linear,
     validate_every: 100}
  bt: &bt {updates: 1000, accumulate: 1, validate_every: 200}
  ft_kd: {updates: 150, learning_rate: 1.0e-3, warmup: 20, validate_every: 50}
  ft: {updates: 100, learning_rate: 5.0e-4, warmup: 10, validate_every: 20, patience: null}
  best_members: [dynconv, transformer]
  best_bt: *bt
  best_ft: {updates: 200, learning_rate: 1.0e-3, warmup: 20, validate_every: 50}
  student: {encoder_layers: 3, decoder_layers: 1, width: 96, feed_forward: 256, heads: 4}
  student_training: *bt
  pretrained: {updates: 100, accumulate: 1, warmup: 10, validate_every: 50}

qe:
  encoder: FacebookAI/xlm-roberta-base
  xlmr:
    layers: 3
    frozen_layers: 2
    adaptation: {updates: 0}
    fine_tuning:
      {updates: 50, epochs: 2, batch_size: 16, learning_rate: 1.0e-4, warmup: 10, decay: linear,
       validate_every: null}
  encdec:
    architecture: {encoder_layers: 1, decoder_layers: 1, width: 96, feed_forward: 256, heads: 4}
    pre_training:
      {updates: 600, batch_tokens: 1024, accumulate: 1, learning_rate: 4.0e-3, warmup: 100,
       decay: linear, validate_every: 200}
    fine_tuning:
      {epochs: 12, batch_size: 32, learning_rate: 3.0e-3, warmup: 10, decay: linear,
       validate_every: null}
  estimator:
    hidden: 128
    training: {epochs: 10, batch_size: 32, learning_rate: 3.0e-4, validate_every: null}
  best:
    frozen_layers: 1
    seeds: 1
    training: {updates: 250, learning_rate: 2.0e-4, warmup: 10, validate_every: null}

compute:
  threads: 1
  shards: 1
