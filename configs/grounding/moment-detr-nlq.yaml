# Moment-DETR on Ego4D-NLQ, with its QVHighlights settings but whole videos. data.root is as for nlq.yaml.
base: moment-detr.yaml
data:
  benchmark: nlq
  train: metadata/nlq_train.jsonl
  test: metadata/nlq_val.jsonl
  min_seconds: 2
  kinds: interval
  max_clips: 0
eval: {round: 0, criterion: mIoU}
