# A small VRAG on your own videos; docs/own-data.md explains the two files. Set data.root.
# It learns a correction to the mean of the whitened features.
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
  weight_decay: 3
  schedule: cosine
eval: {input_share: 0.2}
sources:
  manifest.csv: A row for each video, with the columns video and group; see docs/own-data.md.
  features.h5: >-
    An array [rows, width] for each video, from `kino extract` or your own extractor. A folder features/ of VIDEO.npy
    serves too.
