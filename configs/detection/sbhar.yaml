# A small ActionFormer on SBHAR's accelerometer, with the sizes that own-data.yaml finds from all of its labels.
base: own-data.yaml
data: {width: 150, row_step: 2, frames_per_step: 50, standardize: global}
model: {ranges: [0, 4, 2, 8, 4, 10000], prior: 0.01}
augment: {crop: 128}
train: {steps_per_epoch: 30}
