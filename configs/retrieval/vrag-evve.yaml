base: vrag-fivr5k.yaml
data: {benchmark: evve, subset: "", test: evve.pickle, test_features: evve/frame-features/rmac}
