# data.root is UniVTG's data/.
title: UniVTG on QVHighlights val against the share of the pretraining corpus
notes:
  - The paper plots this without values. A share is drawn by video, and a smaller one also gets fewer updates.
benchmarks:
  QVH: {base: ../grounding/qvhighlights.yaml, folder: qvhighlights, columns: [R1@0.5, mAP, HL-mAP, Hit1]}
stages:
  pretrain: {base: ../grounding/pretrain.yaml, seed: 0}
x: pretrain.data.labelled_fraction
rows:
  - {name: No pretraining, series: UniVTG, x: 0}
  - {name: Pretrained, series: UniVTG, from: pretrain, grid: {pretrain.data.labelled_fraction: [0.25, 0.5, 0.75, 1]}}
