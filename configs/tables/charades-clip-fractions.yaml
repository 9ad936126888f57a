title: Labelled fractions on CLIP features of Charades-STA
notes:
  - Every run takes the same number of updates. Each seed draws its own labelled videos.
base: ../grounding/charades-clip.yaml
seeded: [data.split_seed]
columns: [R1@0.5, mIoU]
x: data.labelled_fraction
grid: {data.labelled_fraction: [0.1, 0.3, 1]}
rows:
  - {name: supervised}
  - {name: mean teacher, model.mean_teacher: true}
