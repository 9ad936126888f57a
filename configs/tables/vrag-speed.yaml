# data.root is as for ../retrieval/vrag-fivr5k.yaml. Run it with --jobs 1 on an idle machine.
title: VRAG's speed against its accuracy, on FIVR-5K
notes:
  - The seconds are those of reading, embedding and ranking all of FIVR-5K with trained weights.
base: ../retrieval/vrag-fivr5k.yaml
columns: [DSVR, CSVR, ISVR, seconds]
stages:
  trained: {}
x: seconds
rows:
  - {name: Video level, from: trained, train: {epochs: 0, keep: last}}
  - {name: Shot level, like: Video level, eval.level: shot, grid: {eval.shot_threshold: [0.5, 0.75]}}
