# Charades-STA. data.root is UniVTG's data/charades.
base: univtg.yaml
data:
  benchmark: charades
  train: metadata/charades_train.jsonl
  test: metadata/charades_test.jsonl
  clip_seconds: 1
model:
  intra_weight: 1
  inter_weight: 0.5
train:
  epochs: 100
  lr: 1e-5
  weight_decay: 1e-5
  lr_drops: [100]
  validate_every: 5
