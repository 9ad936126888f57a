# A small SSTAP for the generated THUMOS'14-style data of `make demo`, with half of its labels.
base: thumos14.yaml
data: {features: features.h5, width: 16, row_step: 1, labelled_fraction: 0.5}
model: {length: 64, durations: 32, bins: 8, hidden_1d: 16, hidden_3d: 32, hidden_2d: 16, groups: 1, shift_divisor: 16}
train: {epochs: 3, batch: 4, unlabelled_batch: 4, lr: 0.005, schedule: cosine}
sources: >-
  `kino-demo-data DIR thumos14` writes this data to DIR/thumos14.
