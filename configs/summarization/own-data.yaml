# VASNet on your own videos; docs/own-data.md explains the two files. Set data.root.
base: vasnet.yaml
data:
  dataset: manifest.csv
  features: features.h5
  width: auto
  rate: 0 # the manifest's durations or rates give it, or the times that the features record
  standardize: auto
train:
  epochs: auto
sources:
  manifest.csv: A row for each part to keep, with the columns video, start, end and duration; see docs/own-data.md.
  features.h5: >-
    An array [rows, width] for each video, from `kino extract` or your own extractor. A folder features/ of VIDEO.npy
    serves too.
