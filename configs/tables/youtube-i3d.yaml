# data.root is as for ../grounding/youtube-i3d.yaml.
title: UniVTG and QD-DETR on YouTube Highlights, from I3D features, as the mean over six domains
notes:
  - One training gives both protocols' choice of epoch. The published one is the best on the test videos, and the sound one
    is the last.
  - UMT has these features and the audio, and its figure is from its README. UniVTG's paper has other features and a larger model.
  - UniVTG's intra weights are those that its authors chose on the test videos.
base: ../grounding/youtube-i3d.yaml
protocol: published
columns: {mAP test-selected: mAP, mAP last epoch: last_epoch/mAP}
rows:
  - {name: UniVTG, published: {mAP test-selected: 75.2}}
  - {name: QD-DETR, base: ../grounding/qd-detr-youtube.yaml}
  - {name: "Chance, selected as they are", reference: random_best}
  - {name: Chance, reference: random}
  - {name: UMT, quoted: {mAP test-selected: 74.9}}
