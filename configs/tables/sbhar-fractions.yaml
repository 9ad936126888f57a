title: Self-training of ActionFormer on SBHAR
label: tab:sbhar-fractions
notes:
  - The control has the updates, the augmentation and the averaging of self-training, but no unlabelled recordings.
  - Each seed draws its own labelled recordings. The settings with context are those of CaptainCook4D.
base: ../detection/sbhar.yaml
seeds: 5
seeded: [data.split_seed]
columns: [mAP]
x: data.labelled_fraction
baseline: control
train: {epochs: 6, steps_per_epoch: 100, warmup_epochs: 1, lr: 0.004}
rows:
  - name: plain
    grid: {data.labelled_fraction: [0.1, 0.2, 0.5, 1]}
    augment: {rescale: 0, blend: 0, noise: 0, offset: 0}
    train: {epochs: 12, average: false}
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
