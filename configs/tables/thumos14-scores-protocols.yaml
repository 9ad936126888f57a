title: SSTAP under Kino's defaults and under the authors', on THUMOS'14 from boundary scores
notes:
  - The published protocol takes fewer updates with fewer labels, and lets the test videos choose the checkpoint.
base: ../proposals/thumos14-scores.yaml
seeded: [data.split_seed]
columns: [AR@50, AR@200, mAP@0.5]
grid: {data.labelled_fraction: [0.1, 1]}
rows:
  - {name: default}
  - {name: published mirror, model.flip_swaps_boundaries: false}
  - {name: published protocol, protocol: published}
