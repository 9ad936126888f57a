# A small ActionFormer for the generated THUMOS'14-style data of `make demo`.
base: thumos14.yaml
data: {width: 16}
model: {width: 32, stem: 1, ranges: [0, 4, 2, 8, 4, 16, 8, 10000], windows: [9], first_offset: 2}
train: {epochs: 12, batch: 4, lr: 0.004, warmup_epochs: 1}
sources: >-
  `kino-demo-data DIR thumos14` writes this data to DIR/thumos14.
