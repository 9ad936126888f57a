# A small VRAG for the generated region features of `make demo`.
base: vrag-dns-fivr5k.yaml
data: {train: [vcdb/annotation, vcdb.json], test: [annotation.json, fivr_5k.json]}
model: {hidden: 16, keys: 16, layers: 2, embedding: 64}
train: {epochs: 6, triplets: 600, batch: 8, clip_frames: 24, lr: 0.003, schedule: cosine, validate_every: 1}
eval: {shot_threshold: 0.95}
sources: >-
  `kino-demo-data DIR regions` writes this data to DIR/regions.
