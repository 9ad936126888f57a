title: UniVTG's losses, added one by one, on CLIP features of Charades-STA
base: ../grounding/charades-clip.yaml
columns: [R1@0.3, R1@0.5, R1@0.7, mIoU]
rows:
  - {name: foreground + boundary, model: {giou_weight: 0, inter_weight: 0, intra_weight: 0}}
  - {name: + GIoU, model: {inter_weight: 0, intra_weight: 0}}
  - {name: + inter, model.intra_weight: 0}
  - {name: + intra}
  - {name: "all, video zeroed", data.zero_video: true}
