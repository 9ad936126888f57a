title: Unlabelled videos for UniVTG on CLIP features of Charades-STA
label: tab:charades-fractions
notes:
  - A method's control has its updates and its averaging, but no unlabelled videos. Self-training starts from the plain run.
  - Each seed draws its own labelled videos. The settings were chosen on held-out training videos, under other seeds.
base: ../grounding/charades-clip.yaml
seeds: 5
seeded: [data.split_seed]
columns: [R1@0.5, mIoU]
x: data.labelled_fraction
grid: {data.labelled_fraction: [0.1, 0.3]}
baseline: control of self-training
train.epochs: 8
rows:
  - {name: plain, grid: {data.labelled_fraction: [0.1, 0.3, 1]}, baseline: ~}
  - {name: control of self-training, train: {self_training: true, use_unlabelled: false}}
  - {name: self-training, train.self_training: true}
  - {name: control of mean teacher, model.mean_teacher: true, train.use_unlabelled: false, baseline: ~}
  - {name: mean teacher, model.mean_teacher: true, baseline: control of mean teacher}
