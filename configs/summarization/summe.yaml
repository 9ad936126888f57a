# VASNet on SumMe, canonical: five folds, each trained on the other four.
base: vasnet.yaml
data:
  benchmark: summe
  dataset: eccv16_dataset_summe_google_pool5.h5
  others: # for the augmented and transfer settings
    - eccv16_dataset_tvsum_google_pool5.h5
    - eccv16_dataset_ovp_google_pool5.h5
    - eccv16_dataset_youtube_google_pool5.h5
