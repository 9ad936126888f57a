# data.root is UniVTG's data/.
title: "UniVTG's table 13: the weight of the foreground loss in fine-tuning"
notes:
  - "Published: UniVTG's paper (arXiv 2307.16715)."
benchmarks:
  QVH: {base: ../grounding/qvhighlights.yaml, folder: qvhighlights, columns: [R1@0.5, mAP]}
  NLQ: {base: ../grounding/nlq.yaml, folder: ego4d, columns: [R1@0.3, mIoU]}
  TACoS: {base: ../grounding/tacos.yaml, folder: tacos, columns: [R1@0.3, mIoU]}
stages:
  pretrain: {base: ../grounding/pretrain.yaml, seed: 0}
x: model.foreground_weight
rows:
  - name: Pretrained
    from: pretrain
    grid: {model.foreground_weight: [0.1, 0.5, 1, 5, 10, 25, 50]}
    published:
      - [66.97, 46.02, 9.24, 6.64, 46.51, 33.16]
      - [66.19, 46.08, 9.50, 6.75, 50.21, 35.06]
      - [67.74, 46.22, 9.53, 6.80, 51.79, 35.94]
      - [67.35, 45.63, 9.89, 6.88, 54.01, 37.59]
      - [67.81, 45.46, 7.26, 7.36, 54.44, 37.55]
      - [68.00, 45.06, 11.41, 7.77, 54.31, 37.27]
      - [66.71, 44.32, 11.13, 7.49, 54.21, 35.61]
