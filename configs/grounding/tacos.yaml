# TACoS, with the checkpoint chosen on val. data.root is UniVTG's data/tacos.
base: univtg.yaml
data:
  benchmark: tacos
  train: metadata/train.jsonl
  validation: metadata/val.jsonl
  test: metadata/test.jsonl
model:
  intra_weight: 0.5
train:
  epochs: 100
  lr_drops: [30, 60, 90]
  keep: held_out
  validate_every: 5
