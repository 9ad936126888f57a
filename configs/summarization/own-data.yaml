# VASNet on your own videos; docs/own-data.md explains the two files. Set data.root, data.width and data.rate.
base: vasnet.yaml
data:
  dataset: manifest.csv
  features: features.h5
  rate: 0 # unknown: give the rows of features in a second of video, unless the features record their times
