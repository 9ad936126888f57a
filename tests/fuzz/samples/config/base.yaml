task: proposals
data: {root: /data, layout: thumos, features: [rgb.h5, "flow.h5"], width: 16, skip: []}
train:
  epochs: 3
