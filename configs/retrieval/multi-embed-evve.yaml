base: multi-embed-fivr5k.yaml
data: {benchmark: evve, subset: "", test: evve.pickle, test_features: evve_keyframes.h5}
