# PGL-SUM on TVSum, canonical. One update sums the losses of a fold's 40 training videos, which pass one at a time.
base: tvsum.yaml
model: {network: pgl-sum, mse_weight: 40}
train: {epochs: 200, accumulate: 40, clip_norm: 5}
