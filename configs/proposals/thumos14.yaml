# SSTAP on THUMOS'14 with G-TAD's TSN features. SSTAP's own settings for it are not public; these are OpenTAD's for BMN.
task: proposals
data:
  layout: thumos
  features: [flow_*.h5, rgb_*.h5]
  width: 2048
  row_step: 5
  frames_per_step: 5
  train: val_Annotation.csv
  test: test_Annotation.csv
  video_info: thumos14_test_groundtruth.csv
  class_scores: uNet_test.npy
model:
  length: 128
  durations: 64
train:
  epochs: 8
  lr: 0.0001
  lr_drops: [5]
  weight_decay: 0.0001
  clip_norm: 1
eval:
  candidates: all
  nms_sigma: 0.3
  nms_threshold: 0
  nms_slope: 0
  proposals: 200 # AR@500 and AR@1000 need 1000
  detections: 200
  proposal_truth: thumos14_test_groundtruth.csv
  detection_truth: thumos_gt.json
sources:
  "*_[*].h5": G-TAD's TSN features, which the README of github.com/frostinassiky/gtad links.
  "*_Annotation.csv": In github.com/frostinassiky/gtad.
  thumos*: In github.com/frostinassiky/gtad.
  uNet_test.npy: In github.com/frostinassiky/gtad.
