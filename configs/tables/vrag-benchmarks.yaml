# data.root is as for ../retrieval/vrag-{fivr5k,fivr200k,cc-web-video,evve}.yaml. One training serves them all.
title: VRAG on FIVR-200K, CC_WEB_VIDEO and EVVE
notes:
  - "Published: the READMEs of sejong-rcv/VVS and sejong-rcv/TNIP. All but DnS are trained on VCDB."
base: ../retrieval/vrag-fivr5k.yaml
benchmarks:
  FIVR-200K:
    evaluate.data: {subset: 200k, test: [annotation.json, youtube_ids.txt], test_features: fivr200k/frame-features/rmac}
    columns: [DSVR, CSVR, ISVR]
  CC_WEB_VIDEO:
    evaluate.data:
      {benchmark: cc-web-video, subset: "", test: cc_web_video.pickle, test_features: ccweb/frame-features/rmac}
    columns: [cc_web, cc_web*, cc_web_c, cc_web_c*]
  EVVE:
    evaluate.data: {benchmark: evve, subset: "", test: evve.pickle, test_features: evve/frame-features/rmac}
    columns: [mAP]
rows:
  - {name: "VRAG, video level", published: [0.484, 0.470, 0.399, 0.971, 0.952, 0.980, 0.967, ~]}
  - {name: "VRAG, query expansion", only: EVVE, evaluate.eval.expansion: 10}
  - {name: "VRAG, shot level", evaluate.eval.level: shot}
  - {name: "DML, video level", quoted: [0.398, 0.378, 0.309, 0.971, 0.941, 0.979, 0.959, ~]}
  - {name: "TCA, video level", quoted: [0.570, 0.553, 0.473, 0.973, 0.947, 0.983, 0.965, ~]}
  - {name: "VVS-3840, video level", quoted: [0.711, 0.689, 0.590, 0.975, 0.955, 0.984, 0.973, ~]}
  - {name: "ViSiL_f, frame level", quoted: [0.843, 0.797, 0.660, 0.984, 0.969, 0.993, 0.987, ~]}
  - {name: "ViSiL_v, frame level", quoted: [0.892, 0.841, 0.702, 0.985, 0.971, 0.996, 0.993, ~]}
  - {name: "DnS, frame level", quoted: [0.921, 0.875, 0.741, 0.984, 0.973, 0.995, 0.992, ~]}
