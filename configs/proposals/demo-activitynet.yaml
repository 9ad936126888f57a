# The same for the generated ActivityNet-style data.
base: activitynet.yaml
data: {width: 16, labelled_fraction: 0.5}
model: {length: 32, durations: 32, bins: 8, hidden_1d: 16, hidden_3d: 32, hidden_2d: 16, groups: 1, shift_divisor: 16}
train: {epochs: 8, batch: 4, unlabelled_batch: 4, lr: 0.005, schedule: cosine}
sources: >-
  `kino-demo-data DIR activitynet` writes this data to DIR/activitynet.
