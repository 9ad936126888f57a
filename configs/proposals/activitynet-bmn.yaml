# Plain BMN on ActivityNet-1.3.
base: activitynet.yaml
model: {mean_teacher: false, reconstruction: false, order: false}
train: {epochs: 9}
