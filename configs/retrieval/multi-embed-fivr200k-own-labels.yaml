# As the paper seems to: trained on the labels that it is tested on. Its figures say nothing about new videos.
base: multi-embed-fivr200k.yaml
protocol: published
data: {train: annotation.json, features: fivr_200k_keyframes.h5}
train: {keep: last}
