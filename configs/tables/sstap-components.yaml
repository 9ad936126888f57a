# data.root holds thumos14/.
title: SSTAP's components on THUMOS'14, with 10% of the labels
notes:
  - S is the temporal shift, F the flip, R the reconstruction and C the clip order.
  - SSTAP's own THUMOS'14 settings and labelled videos are not public. Each seed draws its own videos.
base: ../proposals/thumos14.yaml
folder: thumos14
data.labelled_fraction: 0.1
eval.proposals: 1000
seeded: [data.split_seed]
columns: [AR@50, AR@100, AR@200, AR@500, AR@1000]
rows:
  - {name: BMN, base: ../proposals/thumos14-bmn.yaml}
  - {name: Mean teacher, model: {shift: false, flip: false, reconstruction: false, order: false}}
  - {name: SSTAP -S -R -C, model: {shift: false, reconstruction: false, order: false}}
  - {name: SSTAP -F -R -C, model: {flip: false, reconstruction: false, order: false}}
  - {name: SSTAP -R -C, model: {reconstruction: false, order: false}}
  - {name: SSTAP -F -R, model: {flip: false, reconstruction: false}}
  - {name: SSTAP -F, model: {flip: false}}
  - {name: SSTAP}
