# SSTAP on ActionFormer's THUMOS'14 download: i3d_features/ and annotations/thumos14.json.
base: thumos14.yaml
data:
  features: i3d_features
  row_step: 1
  frames_per_step: 4
  frame_offset: 8
  train: annotations/thumos14.json
  test: annotations/thumos14.json
  video_info: []
  class_scores: "" # uNet_test.npy adds mAP
eval: {proposal_truth: "", detection_truth: ""}
sources:
  i3d_features: In thumos.tar.gz, which the README of github.com/happyharrycn/actionformer_release links.
  annotations/*: In thumos.tar.gz, which the README of github.com/happyharrycn/actionformer_release links.
