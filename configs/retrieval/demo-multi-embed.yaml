# A small multi-embedding model for the generated keyframes of `make demo`.
base: multi-embed-fivr5k.yaml
data: {train: vcdb.json, test: [annotation.json, fivr_5k.json]}
model: {high: 16, low: 8, stem_1: 16, stem_2: 16, hidden: 16, scorer_width: 64, noise: 0.6}
autoencoder: {epochs: 20, frames: 2, lr: 0.01}
train: {epochs: 20, balance: 4, lr: 0.003, schedule: cosine}
sources: >-
  `kino-demo-data DIR keyframes` writes this data to DIR/keyframes.
