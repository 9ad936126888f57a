# A small SSTAP on three scores per step (action, start, end) of the real THUMOS'14 videos, in tem_scores.h5.
# It trains in well under a minute. The settings were chosen on a quarter of the training videos:
#     data.held_out=0.25 eval.split=held_out
base: thumos14.yaml
data:
  features: tem_scores.h5
  width: 3
  row_step: 1
  frame_offset: 3
  clamp_segments: false
model:
  bins: 16
  samples_per_bin: 1
  hidden_1d: 32
  hidden_3d: 32
  hidden_2d: 16
  groups: 1
  regression_weight: 30
  # With three channels, dropping one loses a third of all that is known.
  teacher_dropout: 0
  student_dropout: 0
  flip_dropout: 0
train:
  epochs: 3
  batch: 4
  unlabelled_batch: 4
  lr: 0.005
  schedule: cosine
  lr_drops: []
  weight_decay: 0
  clip_norm: 0
eval:
  nms_sigma: 0.8
sources:
  tem_scores.h5: A dataset [steps, 3] for each video, from data/TEM_scores of github.com/vcowwy/RTD_Action.
