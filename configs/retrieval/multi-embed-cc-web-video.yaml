base: multi-embed-fivr5k.yaml
data: {benchmark: cc-web-video, subset: "", test: cc_web_video.pickle, test_features: cc_web_video_keyframes.h5}
