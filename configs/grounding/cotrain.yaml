# One model for six datasets. Give the pretrained run as train.init; the authors' had train.epochs=7.
base: pretrain.yaml
data:
  train:
    - qvhighlights/metadata/qvhighlights_train.jsonl
    - charades/metadata/charades_train.jsonl
    - ego4d/metadata/nlq_train.jsonl
    - tacos/metadata/train.jsonl
    - anet/metadata/train.jsonl
    - didemo/metadata/train.jsonl
  video:
    - qvhighlights/vid_{stream}
    - charades/vid_{stream}
    - ego4d/vid_{stream}
    - tacos/vid_{stream}
    - anet/vid_{stream}
    - didemo/vid_{stream}
    - qvhighlights/vid_{stream}
  text: [qvhighlights/txt_clip, charades/txt_clip, ego4d/txt_clip, tacos/txt_clip, anet/txt_clip, didemo/txt_clip,
         qvhighlights/txt_clip]
  kinds: [curve, interval, interval, interval, interval, interval, curve]
  clip_seconds: [2, 1, 2, 2, 2, 2, 2]
  min_seconds: [0, 0, 2, 0, 0, 0, 0]
train:
  epochs: 100
  warmup_epochs: 10
  validate_every: 5
