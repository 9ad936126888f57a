base: vrag-fivr5k.yaml
data: {subset: 200k, test: [annotation.json, youtube_ids.txt], test_features: fivr200k/frame-features/rmac}
