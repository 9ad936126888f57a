# A small ActionFormer on the steps of 114 videos of CaptainCook4D, with a row a second. Tuned on held-out videos.
base: own-data.yaml
data:
  width: 128
  row_step: 4
  frames_per_step: 4
  frame_offset: 2 # the middle of the four rows
  standardize: global
  video_mean: 0.7
model: {ranges: [0, 4, 2, 8, 4, 16, 8, 10000], prior: 0.002, radius: 0}
augment: {crop: 128}
train: {epochs: 40, steps_per_epoch: 100, warmup_epochs: 1}
sources:
  manifest.csv: A row for each step in github.com/CaptainCook4D/annotations, with the columns of docs/own-data.md.
  features.h5: >-
    Those in data/step3/features of github.com/ValeriaMegale/aml-2025-mistake-detection, reduced to 128 values by PCA.
