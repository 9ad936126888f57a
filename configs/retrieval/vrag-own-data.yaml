# Your own videos: a manifest with the columns video, split and group, and their features.
task: retrieval
model: {network: vrag}
data: {manifest: manifest.csv, features: features.h5}
train: {epochs: 120, lr: 3e-7}
