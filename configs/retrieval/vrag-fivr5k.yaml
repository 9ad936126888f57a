# VRAG as published: trained on VCDB and tested on FIVR-5K, from the authors' R-MAC features.
# docs/tasks/vrag.md lists what data.root must hold.
task: retrieval
model: {network: vrag}
seed: 12345
data:
  train: [vcdb/annotation, triplets.pk]
  features: vcdb*/frame-features/rmac
  frame_rates: vcdb/video-metadata
  benchmark: fivr
  subset: 5k
  test: [annotation.json, fivr.pickle]
  test_features: fivr5k/frame-features/rmac
train: {epochs: 120, lr: 3e-7, validate_every: 10}
