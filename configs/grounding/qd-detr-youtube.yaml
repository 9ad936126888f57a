# QD-DETR on the same files as youtube-i3d.yaml. Its paper has no such run, so the rate and the epochs are Kino's.
base: youtube-i3d.yaml
model: {network: qd-detr, width: 256, heads: 8, ffn: 1024, mark_range: [0, 1]}
train: {lr: 1e-4, warmup_epochs: 0}
eval: {highlight: saliency}
