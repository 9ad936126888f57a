# Pretraining on 4.2 million points, intervals and curves, scored zero-shot on QVHighlights val.
# data.root is UniVTG's data/. Each list has a value for each corpus, and a last for data.test.
base: univtg.yaml
data:
  benchmark: qvhighlights
  train:
    - ego4d/metadata/point_egoclip_wo_val.jsonl
    - videocc/metadata/interval_900k.jsonl
    - videocc/metadata/curve_5_window.jsonl
  test: qvhighlights/metadata/qvhighlights_val.jsonl
  video: ["ego4d/vid_{stream}_point", "videocc/vid_{stream}", "videocc/vid_{stream}", "qvhighlights/vid_{stream}"]
  text: [ego4d/txt_clip_point, videocc/txt_clip, videocc/txt_clip_concept, qvhighlights/txt_clip]
  kinds: [point, interval, curve, curve]
  min_seconds: [2, 0, 0, 0]
train:
  batch: 64
  epochs: 10
  epoch_over: labelled
  warmup_epochs: 0
eval:
  criterion: R1@0.3
