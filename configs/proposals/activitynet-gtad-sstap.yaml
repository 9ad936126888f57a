# G-TAD under SSTAP on ActivityNet-1.3. That pairing's settings are not public: these are G-TAD's, with SSTAP's losses.
base: activitynet.yaml
model: {network: gtad}
train: {lr: 0.004, lr_drops: [5]}
eval: {score: map, nms_sigma: 0.8, nms_threshold: 0, nms_slope: 0}
