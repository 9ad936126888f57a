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
sources:
  "*metadata*": The metadata that install.md of github.com/showlab/UniVTG links.
  "*vid_*": The video features that install.md of github.com/showlab/UniVTG links.
  "*txt_clip*": The text features that install.md of github.com/showlab/UniVTG links.
  "*highlight_test_with_gt.jsonl": In data/ of github.com/jayleicn/moment_detr.
