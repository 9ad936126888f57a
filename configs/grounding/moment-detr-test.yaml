# Moment-DETR on QVHighlights' test split, in the authors' own layout: data.root holds their data/ and features/.
base: moment-detr.yaml
data:
  train: data/highlight_train_release.jsonl
  validation: data/highlight_val_release.jsonl
  test: data/highlight_test_with_gt.jsonl
  video: features/{stream}_features
  text: features/clip_text_features
  text_prefix: qid
train:
  keep: held_out
sources:
  data/*: In github.com/jayleicn/moment_detr.
  features/*: In moment_detr_features.tar.gz, which that repository's README links.
