# Your own videos: a manifest with the columns video, split and group, and their features.
# A small VRAG learns a correction to the mean of the whitened features.
task: retrieval
model: {network: vrag, hidden: 32, keys: 32, layers: 1, embedding: 256, whitening: auto, shortcut: true}
data: {manifest: manifest.csv, features: features.h5}
train:
  loss: contrastive
  pools: auto
  batch: 32
  clip_frames: 16
  whitening_frames: 5000
  epochs: 5
  optimizer: adamw
  lr: 0.003
  weight_decay: 1
  schedule: cosine
