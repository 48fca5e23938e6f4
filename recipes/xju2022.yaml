# Xinjiang University's Uyghur-Chinese system at CCMT 2022. The keys are in docs/recipes.md, and
# names such as `dynconv` and `ft_kd` after `architecture`, `training` and `search` are settings.
paper: Xinjiang University's BLEU on CCMT 2022 data

nmt:
  corpora:
    back: {back_translate: mono, by: reverse, search: back_translation}
    distilled: {translate: real, by: bt, search: distillation}

  rows:
    transformer:
      about: A Transformer, trained on the real pairs.
      architecture: transformer
      published: {ug-zh: "39.32"}

    dynconv:
      about: A DynamicConv model, trained on the real pairs.
      architecture: dynconv
      baseline: transformer
      published: {ug-zh: "39.01"}

    reverse:
      about: The models that back-translate, one for each granularity.
      reverse: true
      architecture: transformer
      units: [text.units, bpe]
      training: reverse
      table: never

    bt:
      about: Trained from random weights on real and back-translated pairs.
      architecture: members
      data: [real, back]
      training: bt
      baseline: [transformer, dynconv]
      published: {ug-zh: "42.44"}

    ft_kd:
      about: Fine-tuned on real pairs and on the translations of a teacher ensemble.
      from: bt
      data: [real, distilled]
      training: ft_kd
      published: {ug-zh: "43.30"}

    ft:
      about: Fine-tuned on the real pairs.
      from: ft_kd
      training: ft
      keep_last: average_last
      published: {ug-zh: "44.01"}

    avg:
      about: The mean of the last checkpoints.
      average: ft
      published: {ug-zh: "44.23"}

    ensemble:
      about: The averaged models of all members, decoding together.
      ensemble: avg
      published: {ug-zh: "45.52"}
