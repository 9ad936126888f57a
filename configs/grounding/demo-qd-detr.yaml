# A small QD-DETR on the generated data of demo.yaml.
base: demo-moment-detr.yaml
model: {network: qd-detr, cross_layers: 1}
train: {epochs: 30}
