# A small ablation on the generated data of `make demo`.
title: SSTAP's components, with a quarter of the labels
base: ../proposals/demo.yaml
data.labelled_fraction: 0.25
seeds: 3
columns: [AR@50]
rows:
  - {name: BMN, model: {mean_teacher: false, reconstruction: false, order: false}}
  - {name: + mean teacher, like: BMN, model.mean_teacher: true}
  - {name: SSTAP}
  - {name: "SSTAP, teacher's weights", eval.network: teacher}
