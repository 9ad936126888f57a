# A small Moment-DETR on the generated data of demo.yaml.
base: moment-detr.yaml
data:
  streams: [slowfast:12, clip:8]
  text_width: 8
model: {width: 32, heads: 4, ffn: 32, layers: 1, moment_queries: 3, input_dropout: 0.05, dropout: 0}
train: {batch: 8, epochs: 60, lr: 0.003, schedule: cosine}
sources: >-
  `kino-demo-data DIR grounding` writes this data to DIR/grounding/qvhighlights.
