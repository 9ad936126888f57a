# Your own queries; docs/own-data.md describes the manifest. Set data.streams, text_width and clip_seconds.
base: univtg.yaml
seed: 0
data:
  manifest: queries.csv
  streams: clip:512
  video: "{stream}"
  text: text
  clip_seconds: [] # unknown: taken to be 2 only where durations or recorded times bear that out
model:
  width: 256
  ffn: 256
  layers: 2
train:
  epochs: 30
  lr: 5e-4
  warmup_epochs: 1
  schedule: cosine
