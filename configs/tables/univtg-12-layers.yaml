# data.root is UniVTG's data/.
title: "UniVTG's table 12: the encoder's layers, on QVHighlights val without pretraining"
notes:
  - "Published: UniVTG's paper (arXiv 2307.16715)."
base: ../grounding/qvhighlights.yaml
folder: qvhighlights
columns: [R1@0.5, mAP, HL-mAP, Hit1]
x: model.layers
rows:
  - name: UniVTG
    grid: {model.layers: [1, 2, 3, 4, 6, 8]}
    published:
      - [47.16, 26.62, 37.35, 60.65]
      - [55.25, 30.70, 38.33, 60.52]
      - [59.03, 34.06, 38.57, 62.13]
      - [59.74, 36.13, 38.83, 61.81]
      - [61.55, 39.88, 39.20, 63.42]
      - [60.32, 38.24, 38.72, 60.90]
