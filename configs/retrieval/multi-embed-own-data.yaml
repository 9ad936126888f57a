# Your own videos: a manifest with the columns video, split and group, and a folder with each video's keyframes.
task: retrieval
model: {network: multi-embed}
data: {manifest: manifest.csv, features: keyframes}
train: {epochs: 20, lr: 1e-4}
sources:
  manifest.csv: A row for each video, with the columns video and group; see docs/own-data.md.
  keyframes: The keyframes of each video, from `kino extract keyframes`.
