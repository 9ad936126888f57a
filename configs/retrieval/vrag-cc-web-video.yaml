base: vrag-fivr5k.yaml
data: {benchmark: cc-web-video, subset: "", test: cc_web_video.pickle, test_features: ccweb/frame-features/rmac}
