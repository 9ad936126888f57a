# data.root holds activitynet/.
title: Proposals on ActivityNet-1.3 against the labelled fraction
notes:
  - "Published: log_SSTAP.txt of wangxiang1230/SSTAP. Beside SSTAP is its last epoch, and beside the authors' protocol
    its epoch of lowest validation loss. BMN's figure is from JJBOY/BMN-Boundary-Matching-Network."
  - The log's runs had the authors' own labelled videos, and a batch of 24 at 30% and 40%. Here each seed draws its own.
  - BMN and SSTAP get as many updates at every fraction. Under the authors' protocol fewer labels mean fewer updates.
  - The control is SSTAP without the unlabelled videos.
base: ../proposals/activitynet.yaml
folder: activitynet
seeded: [data.split_seed]
columns: [AUC, AR@100]
x: data.labelled_fraction
grid: {data.labelled_fraction: [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1]}
baseline: SSTAP's control
rows:
  - name: BMN
    base: ../proposals/activitynet-bmn.yaml
    published: [~, ~, ~, ~, ~, ~, ~, ~, ~, [67.7, ~]]
  - name: SSTAP's control
    train.use_unlabelled: false
  - name: SSTAP
    published: [~, [66.09, ~], [66.53, ~], [67.04, ~], [67.13, ~],
                [67.17, ~], [67.30, ~], [67.50, ~], [67.50, ~], [67.47, ~]]
  - name: SSTAP, authors' protocol
    protocol: published
    published: [[65.13, 73.37], [65.81, 74.07], [66.05, 74.20], [66.99, 74.94], [67.22, 75.26],
                [67.15, 75.04], [67.20, 75.25], [67.32, 75.33], [67.58, 75.43], [67.59, 75.61]]
