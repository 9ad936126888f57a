# A comment
base: base.yaml
seed: &seed 3
protocol: published
data:
  split_seed: *seed
  labelled_fraction: 0.5
train.lr: 1e-3
model: {mean_teacher: no}
