title: UniVTG under Kino's defaults and under the authors', on CLIP features of Charades-STA
notes:
  - The published protocol also lets the test videos choose the checkpoint.
base: ../grounding/charades-clip.yaml
columns: [R1@0.5, R1@0.7, mIoU]
rows:
  - {name: default}
  - {name: shifted anchor, data.shifted_anchor: true}
  - {name: heads read padding, model.mask_padding: false}
  - {name: scaled by duration, eval.scale_by_duration: true}
  - {name: published protocol at the last epoch, protocol: published, train.keep: last}
  - {name: published protocol, protocol: published}
