# VASNet on your own videos; docs/tasks/summarization.md explains the two files. Set data.root and data.width.
base: vasnet.yaml
data:
  dataset: manifest.csv
  features: features.h5
  rate: 2 # rows of features in a second of video
