# What UniVTG's published runs share. The other configs here inherit it.
task: grounding
seed: 2018
train:
  optimizer: adamw
  lr: 1e-4
  weight_decay: 1e-4
  clip_norm: 0.1
  warmup_epochs: 10
  warmup_by: epoch
