# Highlights of two generated domains: data.root=DIR/grounding/tvsum.
base: tvsum.yaml
data:
  streams: [slowfast:12, clip:8]
  text_width: 8
  folds: [BK, BT]
model: {width: 16, heads: 2, ffn: 16, layers: 1, input_dropout: 0.05, intra_by_fold: [0.7, 0.9]}
train: {epochs: 30, lr: 0.005, warmup_epochs: 0, schedule: cosine}
sources: >-
  `kino-demo-data DIR grounding` writes this data to DIR/grounding/tvsum.
