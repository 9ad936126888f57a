# What TVSum and YouTube Highlights share: no windows, and a model for each domain.
base: univtg.yaml
data:
  splits: metadata/splits.json
  checkout: ../.. # its main/config_hl.py has the splits, if that file is not there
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
sources:
  metadata/splits.json: >-
    Optional. Without it the splits are read from main/config_hl.py of UniVTG's repository, at data.checkout.
