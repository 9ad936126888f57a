# QD-DETR on TACoS, with the weights and rates of line/lighthouse. data.root is as for tacos.yaml.
base: moment-detr-tacos.yaml
model: {network: qd-detr, saliency_weight: 4, rank_weight: 4, negative_weight: 4}
train: {lr: 2e-4, lr_drops: [40, 80, 120, 160]}
