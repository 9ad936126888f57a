# A small ablation on the generated data of `make demo`.
title: BMN and SSTAP by the share of labelled videos
base: ../proposals/demo.yaml
seeds: 3
seeded: [data.split_seed]
columns: [AR@50]
x: data.labelled_fraction
grid: {data.labelled_fraction: [0.1, 0.5]}
rows:
  - {name: BMN, model: {mean_teacher: false, reconstruction: false, order: false}}
  - {name: SSTAP}
  - {name: SSTAP's teacher, eval.network: teacher}
