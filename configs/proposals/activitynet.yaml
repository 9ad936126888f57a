# SSTAP on ActivityNet-1.3, as its authors train it. The model's defaults are the paper's.
# With few labels: data.labelled_fraction=0.1; or data.video_info=video_info_new_0.9.csv for the authors' own videos.
task: proposals
data:
  layout: activitynet
  features: csv_mean_100
  width: 400
  train: anet_anno_action.json
  test: anet_anno_action.json
  video_info: video_info_new.csv
  class_scores: cuhk_val_simp_share.json
train:
  epochs: 10
  lr: 0.001
  lr_drops: [7]
  weight_decay: 0.0001
sources:
  csv_mean_100: BSN's rescaled features, which the README of github.com/JJBOY/BMN-Boundary-Matching-Network links.
  anet_anno_action.json: In data/activitynet_annotations of github.com/wangxiang1230/SSTAP.
  video_info_new*.csv: In data/activitynet_annotations of github.com/wangxiang1230/SSTAP.
  cuhk_val_simp_share.json: >-
    In anet_1.3.tar.gz, which the README of github.com/happyharrycn/actionformer_release links. With data.class_scores=
    the proposals are scored without it.
