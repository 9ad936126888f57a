# data.root holds activitynet/ and thumos14/.
title: Proposals with 60% and all of the labels
notes:
  - "Published: public leaderboards for SSTAP, JJBOY/BMN-Boundary-Matching-Network for BMN, and sming256/OpenTAD for the
    rows that are not run."
seeded: [data.split_seed]
benchmarks:
  ActivityNet: {base: ../proposals/activitynet.yaml, folder: activitynet, columns: [AR@100, AUC]}
  THUMOS14:
    base: ../proposals/thumos14.yaml
    folder: thumos14
    eval.proposals: 1000
    columns: [AR@50, AR@100, AR@200, AR@500, AR@1000]
grid: {data.labelled_fraction: [0.6, 1]}
rows:
  - name: BMN
    ActivityNet.base: ../proposals/activitynet-bmn.yaml
    THUMOS14.base: ../proposals/thumos14-bmn.yaml
    published: [~, {AUC: 67.7}]
  - {name: SSTAP, published: [~, {AUC: 67.53, AR@50: 41.01}]}
  - {name: "BMN in OpenTAD, TSN features", quoted: {AUC: 67.23}}
  - {name: "TSI, TSP features", quoted: {AUC: 69.72}}
