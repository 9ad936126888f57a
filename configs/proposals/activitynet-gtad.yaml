# Plain G-TAD on ActivityNet-1.3, as its authors train it.
base: activitynet-gtad-sstap.yaml
model: {mean_teacher: false, reconstruction: false, order: false}
train: {scarce_batch: 0}
