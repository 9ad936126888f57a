# Summaries of four generated videos: data.root=DIR/grounding/qfvs.
base: qfvs.yaml
data:
  streams: clip:8
  text_width: 8
model: {width: 16, heads: 2, ffn: 16, layers: 1, input_dropout: 0}
train: {epochs: 15, lr: 0.01, warmup_epochs: 0, schedule: cosine}
sources: >-
  `kino-demo-data DIR grounding` writes this data to DIR/grounding/qfvs.
