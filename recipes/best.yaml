# Our strongest rows. They join the tables once they have been asked for.
nmt:
  corpora:
    taught: {translate: real, by: best}
    taught_mono: {translate: mono, by: best}
    taught_back: {translate: back, by: best}

  rows:
    best_bt:
      about: Members on BPE pieces, trained on back-translations too where there are any.
      architecture: best_members
      units: bpe
      data: [real]
      data_if_any: [back]
      training: best_bt
      table: never

    best_ft:
      about: Those members, fine-tuned on the real pairs.
      from: best_bt
      training: best_ft
      table: never

    best:
      about: An ensemble on BPE pieces, trained with back-translations and fine-tuned on real pairs.
      ensemble: best_ft
      search:
        - best_search
        - {like: best_search, length_penalty: 2}
        - {like: best_search, match_weight: 0.5}
        - {like: best_search, match_weight: 0.5, length_penalty: 2}
        - {like: best_search, match_weight: 1}
        - {like: best_search, match_weight: 1, length_penalty: 2}
      baseline: ensemble
      table: on_request

    student:
      about: One fast model with a shallow decoder, taught by `best`.
      architecture: student
      units: bpe
      data: [real, taught]
      data_if_any: [taught_mono, taught_back]
      training: student_training
      search:
        - student_search
        - {like: student_search, match_weight: 0.5}
        - {like: student_search, match_weight: 1}
      baseline: best
      table: on_request

qe:
  corpora:
    gross: {spoil: real}

  rows:
    best:
      about: A joint model of a row's texts, other rows and cheap features, with weights chosen on dev.
      architecture: best
      pseudo_pe: if_given
      data: [real, gross]
      beside: [xlmr, xlmr_pe, encdec, encdec_pe, ensemble]
      baseline: ensemble
      table: on_request
