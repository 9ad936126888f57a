# data.root is as for ../grounding/youtube-i3d.yaml.
title: UniVTG and QD-DETR on YouTube Highlights, from I3D features, as the mean over six domains
notes:
  - UMT has these features and the audio, and its figure is from its README. UniVTG's paper has other features and a larger model.
  - UniVTG's intra weights are those that its authors chose on the test videos.
base: ../grounding/youtube-i3d.yaml
columns: {mAP: mAP, last epoch: last_epoch/mAP}
rows:
  - {name: "UniVTG, published protocol", protocol: published, published: {mAP: 75.2}}
  - {name: "QD-DETR, published protocol", base: ../grounding/qd-detr-youtube.yaml, protocol: published}
  - {name: "Chance, test-selected", protocol: published, reference: random_best}
  - {name: "UniVTG, sound protocol"}
  - {name: "QD-DETR, sound protocol", base: ../grounding/qd-detr-youtube.yaml}
  - {name: Chance, reference: random}
  - {name: UMT, quoted: {mAP: 74.9}}
