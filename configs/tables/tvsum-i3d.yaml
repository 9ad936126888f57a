# data.root holds tvsum_i3d.h5, ydata-tvsum50-anno.tsv and splits/tvsum_splits.json.
title: VASNet and PGL-SUM on TVSum, from I3D features
notes:
  - The published figures are on GoogLeNet features. VASNet's is test-selected. PGL-SUM's F is second-hand, on its own folds,
    with the epoch chosen by the training loss; its tau and rho are from its README.
  - The published protocol has VASNet's released folds, and the sound one a partition.
base: ../summarization/tvsum.yaml
data.dataset: tvsum_i3d.h5
seeds: 1
columns: {F: F, last epoch: last_epoch/F, tau: tau, rho: rho}
rows:
  - {name: "VASNet, published protocol", protocol: published, published: {F: 61.42}}
  - {name: "Chance, selected as VASNet is", protocol: published, reference: random_best}
  - name: PGL-SUM, published protocol
    base: ../summarization/pgl-sum-tvsum.yaml
    protocol: published
    published: {F: 61.0, tau: 0.157, rho: 0.206}
  - {name: "Chance, selected as PGL-SUM is", like: "PGL-SUM, published protocol", reference: random_best}
  - {name: "VASNet, sound protocol"}
  - {name: "PGL-SUM, sound protocol", base: ../summarization/pgl-sum-tvsum.yaml}
  - {name: Chance, reference: random}
