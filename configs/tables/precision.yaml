# Each benchmark's folder under data.root is the data.root of its config.
title: Training in fp32 and in int16
benchmarks:
  ActionFormer: {base: ../detection/captaincook.yaml, folder: captaincook, columns: [mAP]}
  UniVTG: {base: ../grounding/charades-clip.yaml, folder: charades_clip, columns: [mIoU]}
  VRAG: {base: ../retrieval/own-data.yaml, folder: msrvtt, columns: [mAP]}
  QD-DETR: {base: ../grounding/qd-detr-youtube.yaml, folder: youtube_i3d, data.fold: dog, columns: [mAP]}
rows:
  - {name: fp32, precision: fp32}
  - {name: int16, precision: int16}
