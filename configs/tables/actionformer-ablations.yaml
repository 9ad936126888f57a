# data.root is as for ../detection/thumos14.yaml.
title: "ActionFormer's ablations on THUMOS'14: its parts, added one by one, and its window of attention"
notes:
  - "Published: the README of happyharrycn/actionformer_release."
base: ../detection/thumos14.yaml
columns: [mAP@0.5, mAP@0.7, mAP]
rows:
  - {name: Convolutions, model: {blocks: conv, norms: false, radius: 0}}
  - {name: Transformer, model: {norms: false, radius: 0}}
  - {name: + layer norms, model.radius: 0}
  - {name: + centre sampling (ActionFormer), published: [70.95, 43.87, 66.83]}
  - {name: + positions, model.positions: true}
  - {name: Window of 9, model.windows: [9]}
  - {name: Window of 25, model.windows: [25]}
  - {name: Window of 37, model.windows: [37]}
  - {name: The whole video, model.windows: [0]}
