# Pretraining on generated points, intervals and curves: data.root=DIR/grounding.
base: pretrain.yaml
data:
  streams: [slowfast:12, clip:8]
  text_width: 8
model: {width: 16, heads: 2, ffn: 16, layers: 1, input_dropout: 0.05, intra_weight: 1, inter_weight: 0.5}
train: {batch: 16, epochs: 30, lr: 0.005, warmup_epochs: 0, schedule: cosine}
sources: >-
  `kino-demo-data DIR grounding` writes this data to DIR/grounding.
