# Ego4D-NLQ, scored on val. data.root is UniVTG's data/ego4d.
base: univtg.yaml
data:
  benchmark: nlq
  train: metadata/nlq_train.jsonl
  test: metadata/nlq_val.jsonl
  min_seconds: 2
model:
  foreground_weight: 50
  inter_weight: 1
train:
  epochs: 200
  lr: 1e-5
  weight_decay: 1e-5
  lr_drops: [100]
  validate_every: 5
