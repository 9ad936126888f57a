# data.root holds activitynet/ and thumos14/.
title: Action detection, with an outside classifier's classes
notes:
  - "Published: at 10% and 60% as quoted in the paper of sauradip/SPOT; public leaderboards for SSTAP with all labels;
    sming256/OpenTAD for BMN, CausalTAD and AdaTAD, which have all labels."
seeded: [data.split_seed]
benchmarks:
  ActivityNet: {base: ../proposals/activitynet.yaml, folder: activitynet, columns: [mAP]}
  THUMOS14: {base: ../proposals/thumos14.yaml, folder: thumos14, columns: [mAP@0.5, mAP]}
x: data.labelled_fraction
grid: {data.labelled_fraction: [0.1, 0.6, 1]}
rows:
  - name: BMN
    ActivityNet.base: ../proposals/activitynet-bmn.yaml
    THUMOS14.base: ../proposals/thumos14-bmn.yaml
    published: [~, ~, [34.21, 47.56, 46.19]]
  - name: Mean teacher
    model: {shift: false, flip: false, reconstruction: false, order: false}
    published: [[26.6, 23.1, 23.7], [31.9, 36.9, 35.8], ~]
  - {name: SSTAP, published: [[28.2, 26.3, 27.0], [34.0, 41.0, 39.9], [34.48, 42.3, ~]]}
  - {name: "SPOT, 10%", series: SPOT, x: 0.1, quoted: [32.1, 31.5, 31.3]}
  - {name: "SPOT, 60%", series: SPOT, x: 0.6, quoted: [35.2, 42.3, 41.5]}
  - {name: "CausalTAD, TSP and I3D features", x: 1, quoted: [37.46, 73.57, 69.75]}
  - {name: "AdaTAD, end to end on video", x: 1, quoted: [42.90, 81.24, 77.07]}
