# A small UniVTG on real CLIP features of 1,334 Charades videos; docs/results.md describes the data.
# With data.zero_video=true it sees no video, and so measures what the queries and the dataset's prior give alone.
base: univtg.yaml
seed: 0
data:
  benchmark: charades
  train: metadata/train.jsonl
  test: metadata/val.jsonl
  streams: clip:512
  text: h5py/txt_words.hdf5
  text_width: 64
model:
  width: 64
  heads: 4
  ffn: 64
  layers: 2
  input_dropout: 0.08
  drop_path: 0.04
  temperature: 0.2
  background_weight: 0.04
  boundary_weight: 100
  giou_weight: 3
  intra_weight: 1
  intra_columns: false
  inter_weight: 1
train:
  epochs: 15
  lr: 0.002
  weight_decay: 0.5
  warmup_epochs: 0
  schedule: cosine
sources:
  metadata/*: Charades-STA's test queries, divided by video as docs/results.md says.
  vid_clip: The CLIP features of github.com/some-1-else/video-moment-retrieval, at every other frame.
  h5py/txt_words.hdf5: For each query, a fixed random vector of 64 values for each of its words.
