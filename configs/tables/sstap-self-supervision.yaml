# data.root holds thumos14/.
title: Self-supervision on BMN alone, on THUMOS'14 with 10% of the labels
notes:
  - R is the reconstruction and C the clip order. There is no teacher.
  - With use_unlabelled=false they learn from the labelled videos alone, and otherwise from the unlabelled ones too.
base: ../proposals/thumos14-bmn.yaml
folder: thumos14
data.labelled_fraction: 0.1
eval.proposals: 1000
seeded: [data.split_seed]
columns: [AR@50, AR@100, AR@200, AR@500, AR@1000]
rows:
  - {name: BMN}
  - {name: BMN + C, model.order: true, grid: &videos {train.use_unlabelled: [false, true]}}
  - {name: BMN + R, model.reconstruction: true, grid: *videos}
  - {name: BMN + C + R, model: {order: true, reconstruction: true}, grid: *videos}
