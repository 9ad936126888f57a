# ActionFormer on the verbs of its authors' EPIC-Kitchens 100 download, epic_kitchens.tar.gz.
task: detection
data:
  features: features
  width: 2304
  fps: 30
  fixed_fps: true
  frames_per_step: 16
  frame_offset: 16 # the middle of a clip of 32 frames
  train: annotations/epic_kitchens_100_verb.json
  test: annotations/epic_kitchens_100_verb.json
  test_subset: validation
  classes: 97
model:
  ranges: [0, 4, 2, 8, 4, 16, 8, 32, 16, 64, 32, 10000]
  windows: [9]
  first_normalizer: 250
augment: {min_inside: 0.3}
train: {epochs: 21}
eval: {thresholds: [0.1, 0.2, 0.3, 0.4, 0.5], drop_repeats: true, candidates: 5000, detections: 2000, nms_sigma: 0.4}
sources:
  features: In epic_kitchens.tar.gz, which the README of github.com/happyharrycn/actionformer_release links.
  annotations/*: In epic_kitchens.tar.gz, which the README of github.com/happyharrycn/actionformer_release links.
