# data.root is UniVTG's data/.
title: UniVTG on QVHighlights val against its width, without pretraining
notes:
  - The paper plots this without values.
base: ../grounding/qvhighlights.yaml
folder: qvhighlights
columns: [R1@0.5, mAP, HL-mAP, Hit1]
x: model.width
rows:
  - {name: UniVTG, grid: {model.width: [256, 512, 768, 1024]}}
