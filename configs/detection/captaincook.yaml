# A small ActionFormer on the steps of 114 CaptainCook4D videos, a row a second. Tuned on held-out videos.
task: detection
data:
  manifest: manifest.csv
  features: features.h5
  width: 128
  row_step: 4
  frames_per_step: 4
  frame_offset: 2
  average_rows: true
  standardize: global
  video_mean: 0.7
model:
  width: 64
  stem: 1
  ranges: [0, 4, 2, 8, 4, 16, 8, 10000]
  windows: [9]
  prior: 0.002
  first_offset: 2
augment: {crop: 128, rescale: 0.6, blend: 0.4, noise: 0.8, offset: 0.25}
train: {epochs: 16, steps_per_epoch: 100, batch: 4, lr: 0.002, warmup_epochs: 1, ema_decay: 0.98}
eval: {nms_sigma: 0.1, voting: 0.5}
sources:
  manifest.csv: A row for each step in github.com/CaptainCook4D/annotations, with the columns of docs/own-data.md.
  features.h5: >-
    Those in data/step3/features of github.com/ValeriaMegale/aml-2025-mistake-detection, reduced to 128 values by PCA.
