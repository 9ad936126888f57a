# data.root holds activitynet/ and thumos14/.
title: G-TAD alone and under SSTAP
notes:
  - "Published: the README of frostinassiky/gtad."
  - SSTAP's code for G-TAD is not public. These are G-TAD's settings with SSTAP's losses.
seeded: [data.split_seed]
benchmarks:
  ActivityNet: {base: ../proposals/activitynet-gtad-sstap.yaml, folder: activitynet, columns: [AUC, mAP]}
  THUMOS14: {base: ../proposals/thumos14-gtad-sstap.yaml, folder: thumos14, columns: [AR@50, mAP@0.5]}
grid: {data.labelled_fraction: [0.6, 1]}
rows:
  - name: G-TAD
    ActivityNet.base: ../proposals/activitynet-gtad.yaml
    THUMOS14.base: ../proposals/thumos14-gtad.yaml
    published: [~, [~, 34.09, ~, 43.04]]
  - {name: G-TAD + SSTAP}
