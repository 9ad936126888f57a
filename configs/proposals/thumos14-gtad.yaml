# Plain G-TAD on THUMOS'14, as its authors train it.
base: thumos14-gtad-sstap.yaml
model: {mean_teacher: false, reconstruction: false, order: false}
