# Pretraining on the curve corpus alone.
base: pretrain.yaml
data:
  train: videocc/metadata/curve_5_window.jsonl
  video: ["videocc/vid_{stream}", "qvhighlights/vid_{stream}"]
  text: [videocc/txt_clip_concept, qvhighlights/txt_clip]
  kinds: curve
  min_seconds: 0
