# QD-DETR on Charades-STA, with the weights and rates of line/lighthouse. data.root is as for charades.yaml.
base: moment-detr-charades.yaml
model: {network: qd-detr, saliency_weight: 4, rank_weight: 4, negative_weight: 4}
train: {lr: 2e-4, lr_drops: [40, 80, 120, 160]}
