# Your own videos: a manifest with the columns video, split and group, and their features.
task: retrieval
model: {network: vrag}
data: {manifest: manifest.csv, features: features.h5}
train: {epochs: 120, lr: 3e-7}
sources:
  manifest.csv: A row for each video, with the columns video and group; see docs/own-data.md.
  features.h5: >-
    An array [rows, width] for each video, from `kino extract` or your own extractor. A folder features/ of VIDEO.npy
    serves too.
