# YouTube Highlights. data.root is UniVTG's data/youtube.
base: highlights.yaml
data:
  benchmark: youtube-highlights
  train: metadata/youtube_anno.json
  folds: [dog, gymnastics, parkour, skating, skiing, surfing]
  clip_seconds: 1
model:
  intra_by_fold: [0.6, 0.5, 0.4, 0.5, 0, 0.7]
train:
  epochs: 100
