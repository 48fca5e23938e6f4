# The papers' sizes, for GPUs. The other presets change only what they name.
data: sample
seed: 1
encoding: utf-8
precision: auto
keep_after_code_change: false
mlqe_pe_url: null

text:
  max_characters: 1000
  max_ratio: 4
  units: {ug: syllable, zh: char}
  merges: null
  max_vocabulary: 40000

nmt:
  engine: mtloom
  transformer:
    {encoder_layers: 6, decoder_layers: 6, width: 512, feed_forward: 2048, heads: 8,
     pre_norm: true, dropout: 0.3}
  dynconv:
    {encoder_layers: 7, decoder_layers: 6, width: 512, feed_forward: 2048, heads: 8,
     kernels: [3, 7, 15, 31], pre_norm: true, dropout: 0.3, attention_dropout: 0.1,
     input_dropout: 0.1}
  members: [transformer, dynconv]
  training:
    {updates: 60000, batch_tokens: 8192, learning_rate: 1.0e-3, warmup: 4000, decay: inverse_sqrt,
     label_smoothing: 0.1, max_length: 256, validate_every: 1000, patience: 10}
  reverse: {}
  bt: &bt {updates: 150000, accumulate: 4, validate_every: 2500}
  ft_kd: {updates: 10000, learning_rate: 2.0e-4, warmup: 500, validate_every: 500, patience: 5}
  ft: {updates: 5000, learning_rate: 1.0e-4, warmup: 200, validate_every: 250, patience: 4}
  upsample: null
  average_last: 5
  back_translation: {sample_from: 10}
  distillation: {beam: 5}
  search: {beam: 5}
  best_members: [dynconv, dynconv, dynconv, transformer]
  best_bt: *bt
  best_ft: {updates: 8000, learning_rate: 3.0e-4, warmup: 200, decay: linear, validate_every: 500}
  best_search: {beam: 5}
  student:
    {encoder_layers: 6, decoder_layers: 2, width: 256, feed_forward: 1536, heads: 8,
     pre_norm: true, dropout: 0.1}
  student_training: *bt
  student_search: {beam: 1}
  pretrained:
    {updates: 10000, batch_tokens: 2048, accumulate: 2, learning_rate: 1.0e-4, warmup: 200,
     decay: linear, validate_every: 500, patience: 5}

qe:
  encoder: FacebookAI/xlm-roberta-large
  hter_unit: auto
  folds: 4
  seeds: 1
  best_checkpoints: 1
  translation_model: encdec
  xlmr:
    layers: null
    frozen_layers: null
    adaptation: {updates: 5000, epochs: 2, batch_size: 32, learning_rate: 1.0e-5, warmup: 100}
    fine_tuning:
      {updates: 50000, epochs: 5, batch_size: 8, learning_rate: 1.0e-5, warmup: 200,
       validate_every: 400, patience: 6}
  encdec:
    architecture:
      {encoder_layers: 35, decoder_layers: 3, width: 512, feed_forward: 2048, heads: 8,
       pre_norm: true, dropout: 0.1}
    pre_training:
      {updates: 100000, batch_tokens: 8192, accumulate: 4, learning_rate: 1.0e-3, warmup: 4000,
       decay: inverse_sqrt, label_smoothing: 0.1, max_length: 256, validate_every: 1000,
       patience: 10}
    fine_tuning:
      {updates: 50000, epochs: 10, batch_size: 8, learning_rate: 1.0e-5, warmup: 200,
       validate_every: 400, patience: 6}
  estimator:
    hidden: 1024
    dropout: 0.1
    training:
      {updates: 50000, epochs: 10, batch_size: 8, learning_rate: 1.0e-4, validate_every: 400,
       patience: 6}
  pseudo_pe:
    engine: auto
    search: {beam: 5}
  best:
    frozen_layers: 3
    word_weight: 10
    seeds: 4
    share: 0
    training:
      {updates: 50000, epochs: 3, batch_size: 16, learning_rate: 2.0e-5, warmup: 100, decay: linear,
       validate_every: 200}

compute:
  shards: 8

submission:
  site: anonymous
  description: A neural system trained with mtloom on the data that its experiment folder names.
