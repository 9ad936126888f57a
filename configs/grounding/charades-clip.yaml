base: univtg.yaml
seed: 0
data:
  benchmark: charades
  train: metadata/train.jsonl
  test: metadata/val.jsonl
  streams: clip:512
  text: h5py/txt_words.hdf5
  text_width: 64
model:
  width: 64
  heads: 4
  ffn: 64
  layers: 2
  input_dropout: 0.2
  drop_path: 0.04
  intra_weight: 0.5
train:
  epochs: 10
  lr: 1e-3
  warmup_epochs: 0
  schedule: cosine
