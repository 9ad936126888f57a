# A small UniVTG for moments and highlights of your own queries; docs/own-data.md explains the files. Set data.root.
base: univtg.yaml
seed: 0
data:
  manifest: queries.csv
  streams: auto # the folder or HDF5 file called features, or else clip
  video: "{stream}"
  text: text
  text_width: auto
  row_step: auto
  clip_seconds: auto
  standardize: auto
model:
  width: 128
  ffn: 128
  layers: 2
train:
  batch: auto
  epochs: auto
  lr: 5e-4
  warmup_epochs: 1
  schedule: cosine
sources:
  queries.csv: A row for each window, with the columns video, query_id, start, end and duration; see docs/own-data.md.
  features: A folder with an array [rows, width] for each video as VIDEO.npy, or features.h5 from `kino extract`.
  text: A folder with an array [tokens, width] for each query as QUERY_ID.npy, or text.h5 from `kino extract clip-text`.
