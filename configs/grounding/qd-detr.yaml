# QD-DETR on QVHighlights, scored on val. data.root is UniVTG's data/qvhighlights.
base: moment-detr.yaml
model:
  network: qd-detr
