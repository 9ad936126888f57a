title: Labelled fractions on THUMOS'14, from boundary scores
notes:
  - Every run takes the same number of updates. Each seed draws its own labelled videos.
  - The network behind these inputs presumably saw all the labels, so this cannot show that unlabelled videos help.
base: ../proposals/thumos14-scores.yaml
seeded: [data.split_seed]
columns: [AR@50, AR@200, mAP@0.5]
x: data.labelled_fraction
grid: {data.labelled_fraction: [0.1, 0.3, 0.6]}
baseline: SSTAP's control
rows:
  - name: BMN
    grid: {data.labelled_fraction: [0.1, 0.3, 0.6, 1]}
    model: {mean_teacher: false, reconstruction: false, order: false}
    baseline: ~
  - {name: SSTAP's control, train.use_unlabelled: false, grid: {data.labelled_fraction: [0.1, 0.3, 0.6, 1]}}
  - {name: SSTAP}
