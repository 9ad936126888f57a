base: vrag-fivr5k.yaml
data: {subset: 200k, test: [annotation.json, youtube_ids.txt], test_features: fivr200k/frame-features/rmac}
train: {keep: last} # the authors chose their checkpoint on FIVR-5K alone
