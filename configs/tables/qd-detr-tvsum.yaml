# data.root is as for ../grounding/qd-detr-tvsum.yaml.
title: QD-DETR's highlights on TVSum, as the mean over ten domains with one test video each
notes:
  - One training gives both protocols' choice of epoch. The published one is the best on the test videos, and the sound one
    is the last.
  - "Published, on these features: QD-DETR, second-hand from later papers; UMT, which also hears the audio, from its README."
base: ../grounding/qd-detr-tvsum.yaml
protocol: published
columns: {mAP test-selected: mAP, mAP last epoch: last_epoch/mAP}
rows:
  - {name: QD-DETR, published: {mAP test-selected: 85.0}}
  - {name: "Chance, selected as QD-DETR is", reference: random_best}
  - {name: Chance, reference: random}
  - {name: UMT, quoted: {mAP test-selected: 83.1}}
