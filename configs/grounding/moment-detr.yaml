# Moment-DETR on QVHighlights, scored on val. data.root is UniVTG's data/qvhighlights.
base: qvhighlights.yaml
data:
  max_clips: 75
  max_words: 32
model:
  network: moment-detr
  width: 256
  layers: 2
  foreground_weight: 4
train:
  warmup_epochs: 0
  lr_drops: []
eval:
  round: 2
  nms: 1 # none
  highlight: saliency
