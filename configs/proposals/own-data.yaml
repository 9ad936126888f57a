# A small SSTAP on your own videos; docs/own-data.md explains the two files. Set data.root.
task: proposals
data:
  manifest: manifest.csv
  empty_videos: negative
  features: features.h5
  layout: thumos # windows of model.length steps, so videos may have any length
  width: auto
  row_step: auto
  frames_per_step: auto
  average_rows: true
  standardize: auto
  video_mean: 0.5
  clamp_segments: false
model:
  length: auto
  durations: auto
  bins: 16
  samples_per_bin: 1
  hidden_1d: 64
  hidden_3d: 32
  hidden_2d: 16
  groups: 1 # so that any width fits
train:
  batch: auto
  epochs: auto
  lr: 0.002
  schedule: cosine
  weight_decay: 0.0001
eval:
  candidates: all
  nms_sigma: 0.46
  nms_threshold: 0
  nms_slope: 0
sources:
  manifest.csv: A row for each action, with the columns video, start, end and duration; see docs/own-data.md.
  features.h5: >-
    An array [rows, width] for each video, from `kino extract` or your own extractor. A folder features/ of VIDEO.npy
    serves too.
