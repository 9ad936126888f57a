task: proposals
data:
  layout: thumos
  features: tem_scores.h5
  width: 3
  frames_per_step: 5
  frame_offset: 0
  train: val_Annotation.csv
  test: test_Annotation.csv
  video_info: [thumos14_test_groundtruth.csv]
  class_scores: uNet_test.npy
  clamp_segments: false
model:
  length: 128
  durations: 64
  bins: 8
  hidden_1d: 16
  hidden_3d: 32
  hidden_2d: 16
  groups: 1
train:
  epochs: 3
  lr: 0.003
  lr_drops: [2]
eval:
  candidates: all
  nms_sigma: 0.46
  nms_threshold: 0
  nms_slope: 0
  proposals: 200
  detections: 200
  proposal_truth: thumos14_test_groundtruth.csv
  detection_truth: thumos_gt.json
