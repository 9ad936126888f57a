# data.root holds eccv16_dataset_{summe,tvsum}_google_pool5.h5 and ydata-tvsum50-anno.tsv.
title: VASNet beside people and chance, in the canonical setting
notes:
  - "Published: VASNet's paper, which reports each fold's best epoch on its test videos, as protocol=published does."
  - The paper's human rows are the pairs of annotators and the mean annotation.
  - On SumMe, tau and rho compare the summary with the annotators' mean. On TVSum they compare scores with ratings.
benchmarks:
  SumMe: {base: ../summarization/summe.yaml, columns: {F: F, tau: summary_tau, rho: summary_rho}}
  TVSum: {base: ../summarization/tvsum.yaml, columns: [F, tau, rho]}
rows:
  - {name: VASNet, published: {SumMe: {F: 49.71}, TVSum: {F: 61.42}}}
  - {name: Pairs of annotators, reference: human_pairs}
  - {name: One annotator against the others, reference: human}
  - {name: The mean annotation as scores, reference: gtscore}
  - {name: Random scores, reference: random}
  - {name: A constant score, reference: constant}
