# ActionFormer on its authors' ActivityNet-1.3 download with TSP features, anet_1.3.tar.gz. The model finds the
# segments, and an outside classifier names them.
task: detection
data:
  features: tsp_features
  width: 512
  fps: 15
  fixed_fps: true
  frames_per_step: 16
  frame_offset: 8
  resize: 192
  train: annotations/anet1.3_tsp_filtered.json
  test: annotations/anet1.3_tsp_filtered.json
  test_subset: validation
  class_scores: annotations/cuhk_val_simp_share.json
model:
  width: 256
  length: 192
  windows: [7, 7, 7, 7, 7, 0]
  positions: true
  smoothing: 0.1
  regression_weight: 2
  first_normalizer: 200
train: {epochs: 15, batch: 16, lr: 0.001}
eval: {benchmark: activitynet, drop_repeats: true, detections: 100, nms_sigma: 0.75, voting: 0.9, shortest: 0.001}
sources:
  tsp_features: In anet_1.3.tar.gz, which the README of github.com/happyharrycn/actionformer_release links.
  annotations/*: In anet_1.3.tar.gz, which the README of github.com/happyharrycn/actionformer_release links.
