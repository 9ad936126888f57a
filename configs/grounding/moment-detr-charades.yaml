# Moment-DETR on Charades-STA, with its QVHighlights settings but whole videos. data.root is as for charades.yaml.
base: moment-detr.yaml
data:
  benchmark: charades
  train: metadata/charades_train.jsonl
  test: metadata/charades_test.jsonl
  clip_seconds: 1
  kinds: interval
  max_clips: 0
eval: {round: 0, criterion: mIoU}
