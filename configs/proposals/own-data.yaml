# Proposals on your own videos; docs/own-data.md explains the two files. Set data.root and data.width.
task: proposals
data:
  manifest: manifest.csv
  features: features.h5
  layout: thumos      # windows of model.length steps, so videos may have any length
  frames_per_step: 1  # frames of video from one row of features to the next, if the manifest gives fps
model:
  length: 128
  durations: 64       # the longest action, in steps
  groups: 1           # so that any width fits
eval:
  candidates: all
  nms_sigma: 0.46
  nms_threshold: 0
  nms_slope: 0
