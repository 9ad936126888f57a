base: multi-embed-fivr5k.yaml
data: {subset: 200k, test: [annotation.json, youtube_ids.txt], test_features: fivr_200k_keyframes.h5}
