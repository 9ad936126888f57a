# Plain BMN on THUMOS'14.
base: thumos14.yaml
model: {mean_teacher: false, reconstruction: false, order: false}
