# data.root is UniVTG's data/.
title: QD-DETR's components on QVHighlights val
notes:
  - "Published: the authors' released predictions, from the epoch that did best on these videos."
  - The first row is Moment-DETR's layout with QD-DETR's activation and rank loss.
base: ../grounding/qd-detr.yaml
folder: qvhighlights
columns: [R1@0.5, R1@0.7, mAP, HL-mAP, Hit1]
rows:
  - {name: None, model: {cross_layers: 0, negative_weight: 0, saliency_token: false, anchors: false}}
  - {name: Cross layers alone, like: None, model.cross_layers: 2}
  - {name: Negative pairs alone, like: None, model.negative_weight: 1}
  - {name: Saliency token alone, like: None, model.saliency_token: true}
  - {name: Anchors alone, like: None, model.anchors: true}
  - {name: All, published: [62.90, 46.77, 41.24, 39.49, 64.13]}
