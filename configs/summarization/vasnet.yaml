# VASNet's published training settings, which the other configs here share.
task: summarization
train:
  epochs: 300
  lr: 0.00005
  weight_decay: 0.00001
  divergence: 0 # one video's loss can be many times another's
