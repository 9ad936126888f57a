# A small ActionFormer on your own videos; docs/own-data.md explains the two files. Set data.root.
task: detection
data:
  manifest: manifest.csv
  empty_videos: negative
  features: features.h5
  width: auto
  row_step: auto
  frames_per_step: auto
  average_rows: true
  standardize: auto
  video_mean: 0.5
model:
  width: 64
  stem: 1
  ranges: auto
  windows: [9]
  prior: auto
  first_offset: 2
augment: {crop: auto, rescale: 0.6, blend: 0.4, noise: 0.8, offset: 0.25}
train: {epochs: 50, steps_per_epoch: auto, batch: 4, lr: 0.005, warmup_epochs: 2, ema_decay: 0.98}
eval: {nms_sigma: 0.3, voting: 0.5, limits_per: 1024}
sources:
  manifest.csv: A row for each action, with the columns video, start, end, label and duration; see docs/own-data.md.
  features.h5: >-
    An array [rows, width] for each video, from `kino extract` or your own extractor. A folder features/ of VIDEO.npy
    serves too.
