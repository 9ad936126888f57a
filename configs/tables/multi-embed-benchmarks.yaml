# data.root is as for ../retrieval/multi-embed-{fivr5k,fivr200k,cc-web-video,evve}.yaml. One training serves them all.
title: "The multi-embedding model's tables 4 to 6: FIVR-200K, CC_WEB_VIDEO and EVVE"
notes:
  - These are trained on VCDB and tested on whole benchmarks. The paper tested on parts of FIVR-200K and EVVE, and seems
    to train on FIVR's own labels, so its figures are not comparable.
base: ../retrieval/multi-embed-fivr5k.yaml
benchmarks:
  FIVR-200K:
    evaluate.data: {subset: 200k, test: [annotation.json, youtube_ids.txt], test_features: fivr_200k_keyframes.h5}
    columns: [DSVR, CSVR, ISVR]
  CC_WEB_VIDEO:
    evaluate.data:
      {benchmark: cc-web-video, subset: "", test: cc_web_video.pickle, test_features: cc_web_video_keyframes.h5}
    columns: [cc_web, cc_web*, cc_web_c, cc_web_c*]
  EVVE:
    evaluate.data: {benchmark: evve, subset: "", test: evve.pickle, test_features: evve_keyframes.h5}
    columns: [mAP]
rows:
  - {name: Uni, model.variant: uni}
  - {name: Multi-1, model.variant: multi-1}
  - {name: Multi-2}
