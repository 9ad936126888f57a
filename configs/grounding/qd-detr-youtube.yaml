# A small QD-DETR on the same files as youtube-i3d.yaml. Its paper has no such run, so the sizes and the schedule are Kino's.
base: youtube-i3d.yaml
model: {network: qd-detr, width: 64, heads: 4, ffn: 64, mark_range: [0, 1]}
train: {warmup_epochs: 0, schedule: cosine}
eval: {highlight: saliency}
