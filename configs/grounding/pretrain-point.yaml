# Pretraining on the point corpus alone.
base: pretrain.yaml
data:
  train: ego4d/metadata/point_egoclip_wo_val.jsonl
  video: ["ego4d/vid_{stream}_point", "qvhighlights/vid_{stream}"]
  text: [ego4d/txt_clip_point, qvhighlights/txt_clip]
  kinds: point
  min_seconds: 2
