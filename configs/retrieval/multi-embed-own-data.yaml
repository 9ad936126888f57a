# Copies among your own videos, from their keyframes and with no pretrained network. Set data.root.
# The paper's denoising does not learn this on a small set, so the encoders learn from edited copies instead.
task: retrieval
model:
  network: multi-embed
  variant: multi-1
  high: 32
  low: 16
  stem_2: 32
  hidden: 32
  normalize: true
  embedding: mean
data: {manifest: manifest.csv, features: keyframes}
autoencoder: {loss: contrastive, epochs: 20, steps_per_epoch: 100, batch: 32, frames: 2, lr: 0.005}
train: {epochs: 20, lr: 1e-4, schedule: cosine, warmup_epochs: 1}
sources:
  manifest.csv: A row for each video, with the columns video and group; see docs/own-data.md.
  keyframes: The keyframes of each video, from `kino extract keyframes`.
