# ActionFormer on its authors' THUMOS'14 download, thumos.tar.gz. The model's defaults are their recipe.
task: detection
data:
  features: i3d_features
  width: 2048
  frames_per_step: 4
  frame_offset: 8 # the middle of a clip of 16 frames
  train: annotations/thumos14.json
  test: annotations/thumos14.json
eval: {drop_repeats: true}
sources:
  i3d_features: In thumos.tar.gz, which the README of github.com/happyharrycn/actionformer_release links.
  annotations/*: In thumos.tar.gz, which the README of github.com/happyharrycn/actionformer_release links.
