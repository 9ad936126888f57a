# data.root is UniVTG's data/.
title: "UniVTG's table 7: the pretraining corpus and its labels"
notes:
  - "Published: UniVTG's paper (arXiv 2307.16715). Which row has which labels is inferred from its text."
  - With native labels, points teach the foreground, intervals the windows, and curves the two contrastive losses.
benchmarks:
  QVH: {base: ../grounding/qvhighlights.yaml, folder: qvhighlights, columns: [mAP, HL-mAP]}
  TACoS: {base: ../grounding/tacos.yaml, folder: tacos, columns: [mIoU]}
  YouTube: {base: ../grounding/youtube.yaml, folder: youtube, columns: [mAP]}
stages:
  pretrain: {base: ../grounding/pretrain.yaml, seed: 0}
rows:
  - {name: No pretraining, published: [36.13, 38.83, 33.60, 75.15]}
  - name: Points
    from: pretrain
    pretrain.base: ../grounding/pretrain-point.yaml
    grid: &labels {pretrain.train.labels: [native, unified]}
    published: [[39.89, 39.48, 35.33, 75.32], [41.53, 39.66, 36.52, 75.27]]
  - name: Intervals
    from: pretrain
    pretrain.base: ../grounding/pretrain-interval.yaml
    grid: *labels
    published: [[39.81, 39.75, 35.11, 74.76], [40.96, 40.10, 36.78, 76.10]]
  - name: Curves
    from: pretrain
    pretrain.base: ../grounding/pretrain-curve.yaml
    grid: *labels
    published: [[39.16, 39.80, 35.68, 75.44], [42.19, 40.43, 35.85, 77.48]]
  - name: All three
    from: pretrain
    grid: *labels
    published: [[41.37, 39.97, 35.87, 75.66], [45.99, 41.25, 38.63, 78.56]]
