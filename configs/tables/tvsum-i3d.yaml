# data.root holds tvsum_i3d.h5, ydata-tvsum50-anno.tsv and splits/tvsum_splits.json.
title: VASNet and PGL-SUM on TVSum, from I3D features
notes:
  - One training on VASNet's released folds gives both protocols' choice of epoch. The published one is the best on the test
    videos, and the sound one is the last.
  - The published figures are on GoogLeNet features. PGL-SUM's F is second-hand, on its own folds, with the epoch chosen by
    the training loss; its tau and rho are from its README.
base: ../summarization/tvsum.yaml
data.dataset: tvsum_i3d.h5
protocol: published
seeds: 1
columns: {F test-selected: F, F last epoch: last_epoch/F, tau last epoch: last_epoch/tau, rho last epoch: last_epoch/rho}
rows:
  - {name: VASNet, published: {F test-selected: 61.42}}
  - {name: "Chance, selected as VASNet is", reference: random_best}
  - name: PGL-SUM
    base: ../summarization/pgl-sum-tvsum.yaml
    published: {F last epoch: 61.0, tau last epoch: 0.157, rho last epoch: 0.206}
  - {name: "Chance, selected as PGL-SUM is", like: PGL-SUM, reference: random_best}
  - {name: Chance, reference: random}
