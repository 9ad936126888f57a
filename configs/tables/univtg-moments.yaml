# data.root is UniVTG's data/.
title: Moments on Ego4D-NLQ, Charades-STA and TACoS
notes:
  - "Published: UniVTG's paper (arXiv 2307.16715), and the README of yeliudev/R2-Tuning, which has its own features."
  - Moment-DETR runs with its QVHighlights settings, on whole videos.
columns: [R1@0.3, R1@0.5, R1@0.7, mIoU]
benchmarks:
  NLQ: {base: ../grounding/nlq.yaml, folder: ego4d}
  Charades: {base: ../grounding/charades.yaml, folder: charades}
  TACoS: {base: ../grounding/tacos.yaml, folder: tacos}
stages:
  pretrain: {base: ../grounding/pretrain.yaml, seed: 0}
rows:
  - name: UniVTG
    published:
      NLQ: [7.28, 3.95, 1.32, 4.91]
      Charades: [70.81, 58.01, 35.65, 50.10]
      TACoS: [51.44, 34.97, 17.35, 33.60]
  - name: UniVTG, pretrained
    from: pretrain
    published:
      NLQ: [11.74, 7.54, 3.25, 7.88]
      Charades: [72.63, 60.19, 38.55, 52.17]
      TACoS: [56.11, 43.44, 24.27, 38.63]
  - name: UniVTG, zero-shot
    from: pretrain
    train: {epochs: 0, keep: last}
    published:
      NLQ: [6.48, 3.48, 1.16, 4.63]
      Charades: [44.09, 25.22, 10.03, 27.12]
      TACoS: [5.17, 1.27, 0.27, 4.40]
  - name: Moment-DETR
    NLQ.base: ../grounding/moment-detr-nlq.yaml
    Charades.base: ../grounding/moment-detr-charades.yaml
    TACoS.base: ../grounding/moment-detr-tacos.yaml
    published:
      NLQ: [4.34, 1.81, 0.65, 3.53]
      Charades: [65.83, 52.07, 30.59, 45.54]
      TACoS: [37.97, 24.67, 11.97, 25.49]
  - name: R2-Tuning
    quoted:
      NLQ: [7.18, 4.54, 2.25, ~]
      Charades: [70.91, 60.48, 38.66, ~]
      TACoS: [50.96, 40.69, 25.69, ~]
