# data.root is UniVTG's data/.
title: "UniVTG's table 11: the losses, added one by one"
notes:
  - "Published: UniVTG's paper (arXiv 2307.16715). Which row has which losses is inferred from its text."
  - The pretrained rows differ in the losses of the pretraining, and are fine-tuned with all five.
benchmarks:
  QVH: {base: ../grounding/qvhighlights.yaml, folder: qvhighlights, columns: [R1@0.5, mAP, HL-mAP, Hit1]}
  NLQ: {base: ../grounding/nlq.yaml, folder: ego4d, columns: [R1@0.3, mIoU]}
  TACoS: {base: ../grounding/tacos.yaml, folder: tacos, columns: [R1@0.3, mIoU]}
stages:
  pretrain: {base: ../grounding/pretrain.yaml, seed: 0}
rows:
  - name: Foreground + boundary
    model: {giou_weight: 0, inter_weight: 0, intra_weight: 0}
    published: [54.71, 29.64, 33.12, 46.13, 5.96, 3.97, 48.46, 30.20]
  - name: + giou
    model: {inter_weight: 0, intra_weight: 0}
    published: [58.71, 35.89, 33.21, 45.03, 6.50, 4.43, 50.09, 32.42]
  - name: + inter
    model: {intra_weight: 0}
    published: [59.16, 36.24, 38.59, 61.81, 6.97, 4.88, 51.14, 33.05]
  - name: + intra
    published: [59.74, 36.13, 38.83, 61.81, 7.28, 4.91, 51.44, 33.60]
  - name: Pretrained with foreground
    from: pretrain
    pretrain.model: {boundary_weight: 0, giou_weight: 0, inter_weight: 0, intra_weight: 0}
    published: [62.00, 39.45, 39.59, 64.00, 8.83, 5.82, 52.04, 32.72]
  - name: Pretrained + boundary
    from: pretrain
    pretrain.model: {giou_weight: 0, inter_weight: 0, intra_weight: 0}
    published: [63.29, 40.43, 39.82, 64.19, 8.49, 5.73, 51.71, 34.76]
  - name: Pretrained + giou
    from: pretrain
    pretrain.model: {inter_weight: 0, intra_weight: 0}
    published: [64.52, 41.65, 39.93, 63.68, 8.49, 5.74, 53.11, 34.48]
  - name: Pretrained + inter
    from: pretrain
    pretrain.model: {intra_weight: 0}
    published: [64.45, 41.84, 40.07, 64.32, 9.86, 6.52, 53.89, 36.76]
  - name: Pretrained + intra
    from: pretrain
    published: [68.39, 45.99, 41.25, 67.42, 11.74, 7.88, 56.11, 38.63]
