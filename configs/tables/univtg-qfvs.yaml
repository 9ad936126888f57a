# data.root is UniVTG's data/.
title: Query-focused summaries on QFVS, as F-scores
notes:
  - "Published: UniVTG's paper (arXiv 2307.16715). Its epochs were chosen on the test videos, as under
    protocol=published."
  - QFVS has CLIP features alone, so the pretraining here has no others.
benchmarks:
  QFVS:
    base: ../grounding/qfvs.yaml
    folder: qfvs
    columns: {V1: P01/F, V2: P02/F, V3: P03/F, V4: P04/F, Mean: F}
stages:
  pretrain: {base: ../grounding/pretrain.yaml, data.streams: "clip:512", seed: 0}
rows:
  - {name: UniVTG, published: [52.54, 54.48, 56.73, 40.37, 51.03]}
  - {name: "UniVTG, pretrained", from: pretrain, published: [49.85, 56.97, 59.35, 40.62, 51.70]}
  - {name: "UniVTG, zero-shot", from: pretrain, train: {epochs: 0, keep: last}}
