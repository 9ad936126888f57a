# QVHighlights' test split, with the checkpoint chosen on val. The labelled test file is in Moment-DETR's data/.
base: qvhighlights.yaml
data:
  validation: metadata/qvhighlights_val.jsonl
  test: metadata/highlight_test_with_gt.jsonl
train:
  keep: held_out
