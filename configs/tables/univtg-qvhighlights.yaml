# data.root is UniVTG's data/.
title: Moments and highlights on QVHighlights test
notes:
  - "Published: UniVTG's paper (arXiv 2307.16715). CG-DETR's figures are scored from its released predictions."
benchmarks:
  QVH:
    base: ../grounding/qvhighlights-test.yaml
    folder: qvhighlights
    columns: [R1@0.5, R1@0.7, mAP@0.5, mAP@0.75, mAP, HL-mAP, Hit1]
stages:
  pretrain: {base: ../grounding/pretrain.yaml, seed: 0}
rows:
  - {name: UniVTG, published: [58.86, 40.86, 57.60, 35.59, 35.47, 38.20, 60.96]}
  - {name: "UniVTG, pretrained", from: pretrain, published: [65.43, 50.06, 64.06, 45.02, 43.63, 40.54, 66.28]}
  - name: UniVTG, zero-shot
    from: pretrain
    train: {epochs: 0, keep: last}
    published: [25.16, 8.95, 27.42, 7.64, 10.87, 35.96, 53.50]
  - name: Moment-DETR
    base: ../grounding/moment-detr.yaml
    data: {validation: metadata/qvhighlights_val.jsonl, test: metadata/highlight_test_with_gt.jsonl}
    train.keep: held_out
    published: [52.89, 33.02, 54.82, 29.40, 30.73, 35.69, 55.60]
  - {name: "Moment-DETR, pretrained", quoted: [59.78, 40.33, 60.51, 35.36, 36.14, 37.43, 60.17]}
  - {name: CG-DETR, quoted: [65.43, 48.38, 64.51, 42.77, 42.86, 40.33, 66.21]}
