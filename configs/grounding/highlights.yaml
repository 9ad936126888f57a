# What TVSum and YouTube Highlights share: no windows, and a model for each domain.
base: univtg.yaml
data:
  splits: metadata/splits.json
  kinds: curve
model:
  boundary_weight: 0
  giou_weight: 0
  foreground_weight: 1
  inter_weight: 0
train:
  batch: 4
eval:
  batch: 1
  highlight: foreground
  criterion: mAP
