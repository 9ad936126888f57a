# Highlights on TVSum. data.root is UniVTG's data/tvsum.
base: highlights.yaml
data:
  benchmark: tvsum-highlights
  train: metadata/tvsum_anno.json
  folds: [BK, BT, DS, FM, GA, MS, PK, PR, VT, VU]
model:
  intra_by_fold: [0.7, 0.9, 0.6, 0.4, 0.1, 0.1, 0, 0.6, 0.1, 0.5]
train:
  epochs: 200
