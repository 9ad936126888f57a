# Moment-DETR on TACoS, with its QVHighlights settings but whole videos. data.root is as for tacos.yaml.
base: moment-detr.yaml
data:
  benchmark: tacos
  train: metadata/train.jsonl
  validation: metadata/val.jsonl
  test: metadata/test.jsonl
  kinds: interval
  max_clips: 0
train: {keep: held_out}
eval: {round: 0, criterion: mIoU}
