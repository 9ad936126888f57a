# Query-focused summaries: each of four videos is tested after training on the others.
# data.root is UniVTG's data/qfvs; the official figures take its eval/Tags.mat.
base: highlights.yaml
data:
  benchmark: qfvs
  train: metadata
  splits: ""
  folds: [P01, P02, P03, P04]
  streams: clip:512
  video: processed/{video}_fps1.h5
  text: txt_clip/query.pkl
  normalize_video: false
  clip_seconds: 5
model:
  intra_weight: 0.9
train:
  batch: 1
  epochs: 20
  lr: 5e-5
  weight_decay: 5e-5
  warmup_epochs: 0
eval:
  criterion: F
sources:
  processed/*: The video features that install.md of github.com/showlab/UniVTG links.
