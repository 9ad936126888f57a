# data.root is as for ../grounding/qd-detr-tvsum.yaml.
title: QD-DETR's highlights on TVSum, as the mean over ten domains with one test video each
notes:
  - "Published, on these features: QD-DETR, second-hand from later papers; UMT, which also hears the audio, from its README."
base: ../grounding/qd-detr-tvsum.yaml
columns: {mAP: mAP, last epoch: last_epoch/mAP}
rows:
  - {name: "QD-DETR, published protocol", protocol: published, published: {mAP: 85.0}}
  - {name: "Chance, test-selected", protocol: published, reference: random_best}
  - {name: "QD-DETR, sound protocol"}
  - {name: Chance, reference: random}
  - {name: UMT, quoted: {mAP: 83.1}}
