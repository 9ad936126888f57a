# A small and quick SSTAP on the steps of 114 videos of CaptainCook4D, with a row a second.
base: own-data.yaml
data: {width: 128, row_step: 4, frames_per_step: 4, frame_offset: 2, standardize: global}
model: {length: 64, durations: 32}
train: {epochs: 6, steps_per_epoch: 100, batch: 4}
sources:
  manifest.csv: As for detection/captaincook.
  features.h5: As for detection/captaincook.
