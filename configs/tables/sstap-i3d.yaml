# data.root holds activitynet/ and thumos14/, each with its I3D features.
title: BMN and SSTAP on I3D features
seeded: [data.split_seed]
benchmarks:
  ActivityNet: {base: ../proposals/activitynet-i3d.yaml, folder: activitynet, columns: [AR@100, AUC]}
  THUMOS14: {base: ../proposals/thumos14-i3d.yaml, folder: thumos14, columns: [AR@50, AR@100, AR@200]}
grid: {data.labelled_fraction: [0.6, 1]}
rows:
  - {name: BMN, model: {mean_teacher: false, reconstruction: false, order: false}}
  - {name: SSTAP}
