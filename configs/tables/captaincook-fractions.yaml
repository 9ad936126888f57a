title: Self-training of ActionFormer on CaptainCook4D
label: tab:captaincook-fractions
notes:
  - The control has the updates, the augmentation and the averaging of self-training, but no unlabelled videos.
  - Each seed draws its own labelled videos. The settings were chosen on 17 held-out training videos, under other seeds.
base: ../detection/captaincook.yaml
seeds: 5
seeded: [data.split_seed]
columns: [mAP]
x: data.labelled_fraction
baseline: control
train: {epochs: 12, lr: 0.004}
pseudo.teacher_epochs: 10
rows:
  - name: plain
    grid: {data.labelled_fraction: [0.1, 0.2, 0.5, 1]}
    augment: {rescale: 0, blend: 0, noise: 0, offset: 0}
    train: {epochs: 22, average: false}
  - name: control
    grid: {data.labelled_fraction: [0.1, 0.2, 0.5, 1]}
    train: {self_training: true, use_unlabelled: false}
    baseline: ~
  - name: self-training
    grid: {data.labelled_fraction: [0.1, 0.2, 0.5]}
    train.self_training: true
  - name: self-training with context
    grid: {data.labelled_fraction: [0.1, 0.2, 0.5]}
    train.self_training: true
    pseudo: {context: 4, filter: share, refresh: 1}
  - name: longer supervised
    grid: {data.labelled_fraction: [0.2], train.epochs: [40, 80]}
    baseline: self-training with context, labelled_fraction=0.2
