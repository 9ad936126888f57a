# kino sweep bench/precision.yaml data.root=DIR -o OUT, where each benchmark's folder under DIR is its data.root.
title: Training in fp32 and in int16
benchmarks:
  ActionFormer: {base: detection/captaincook, folder: captaincook, columns: [mAP]}
  UniVTG: {base: grounding/charades-clip, folder: charades_clip, columns: [mIoU]}
  VRAG: {base: retrieval/own-data, folder: msrvtt, columns: [mAP]}
  QD-DETR:
    base: grounding/qd-detr-youtube
    folder: youtube_i3d
    data.fold: dog
    model: {width: 256, heads: 8, ffn: 1024}
    train: {lr: 1e-4, schedule: step}
    columns: [mAP]
rows:
  - {name: fp32, precision: fp32}
  - {name: int16, precision: int16}
