# G-TAD under SSTAP on THUMOS'14. That pairing's settings are not public: these are G-TAD's, with SSTAP's losses.
base: thumos14.yaml
model:
  network: gtad
  length: 256
  bins: 16
  context_bins: 16
  map_size: 3
  regression_weight: 1
  classification_weight: 10
  classification_damping: 10
train: {epochs: 10, batch: 8, lr: 0.00004}
eval:
  score: map
  longest: 59 # under 300 frames
  nms_sigma: 0.46
  window_proposals: 200
  round_detections: true
