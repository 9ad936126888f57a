# PGL-SUM on SumMe, canonical. One update sums the losses of a fold's 20 training videos, which pass one at a time.
base: summe.yaml
model: {network: pgl-sum, mse_weight: 20}
train: {epochs: 200, accumulate: 20, clip_norm: 5}
