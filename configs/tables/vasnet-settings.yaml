# data.root holds the four eccv16_dataset_*_google_pool5.h5.
title: VASNet in the canonical, augmented and transfer settings
notes:
  - "Published: VASNet's paper, which reports each fold's best epoch on its test videos, as protocol=published does. The
    other methods' figures are second-hand, from itsmilindsahu/IIITK_Wasserstien-Annotation, and their folds differ."
columns: [F]
benchmarks:
  SumMe: {base: ../summarization/summe.yaml}
  TVSum: {base: ../summarization/tvsum.yaml}
rows:
  - name: VASNet
    grid: &settings {data.setting: [canonical, augmented, transfer]}
    published: [[49.71, 61.42], [51.09, 62.37], ~]
  - {name: Random scores, reference: random}
  - {name: dppLSTM, grid: *settings, quoted: [[38.6, 54.7], [42.9, 59.6], [41.8, 58.7]]}
  - {name: M-AVS, grid: {data.setting: [canonical, augmented]}, quoted: [[44.4, 61.0], [46.1, 61.8]]}
  - {name: DSNet anchor-based, grid: *settings, quoted: [[50.2, 62.1], [50.7, 63.9], [46.5, 59.4]]}
  - {name: DSNet anchor-free, grid: *settings, quoted: [[51.2, 61.9], [53.3, 62.2], [47.6, 58.0]]}
  - {name: RR-STG, grid: *settings, quoted: [[53.4, 63.0], [54.8, 63.6], [45.4, 59.7]]}
