# QVHighlights, scored on val as the paper's ablations are. data.root is UniVTG's data/qvhighlights.
base: univtg.yaml
data:
  benchmark: qvhighlights
  train: metadata/qvhighlights_train.jsonl
  test: metadata/qvhighlights_val.jsonl
  kinds: curve
model:
  intra_weight: 0.05
  inter_weight: 0.01
train:
  epochs: 200
  lr_drops: [80, 160]
  validate_every: 5
eval:
  criterion: mAP
