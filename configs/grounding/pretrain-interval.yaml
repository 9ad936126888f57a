# Pretraining on the interval corpus alone.
base: pretrain.yaml
data:
  train: videocc/metadata/interval_900k.jsonl
  video: ["videocc/vid_{stream}", "qvhighlights/vid_{stream}"]
  text: [videocc/txt_clip, qvhighlights/txt_clip]
  kinds: interval
  min_seconds: 0
