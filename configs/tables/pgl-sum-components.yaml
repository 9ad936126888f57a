# data.root holds eccv16_dataset_{summe,tvsum}_google_pool5.h5 and ydata-tvsum50-anno.tsv.
title: PGL-SUM's components
notes:
  - "Published: second-hand, on PGL-SUM's own folds, with the epoch chosen by the training loss."
columns: [F]
benchmarks:
  SumMe: {base: ../summarization/pgl-sum-summe.yaml}
  TVSum: {base: ../summarization/pgl-sum-tvsum.yaml}
rows:
  - {name: PGL-SUM, published: [~, 61.0]}
  - {name: No local attention, model.parts: 0}
  - {name: No positions, model.positions: none}
  - {name: Relative positions, model.positions: relative}
  - {name: Fusion, grid: {model.fusion: [mult, avg, max]}}
  - {name: Parts, grid: {model.parts: [2, 8]}}
  - {name: One head, model.heads: 1}
  - {name: Random scores, reference: random}
