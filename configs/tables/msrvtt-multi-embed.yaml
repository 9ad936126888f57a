# data.root has keyframes.h5 and manifest.csv: edited copies of MSR-VTT's clips, as docs/results.md describes.
title: The multi-embedding model on edited copies of MSR-VTT's clips
notes:
  - The scales have 32 and 16 pixels. The clips have no shots' ends, so the paper's table 2 cannot be made of them.
base: ../retrieval/multi-embed-own-data.yaml
data.features: keyframes.h5
columns: [mAP]
stages:
  contrastive: {}
  denoising:
    model: {normalize: false, embedding: last}
    autoencoder: {loss: denoising, epochs: 10, batch: 8, frames: 6, lr: 0.002}
rows:
  - {name: "Random encoders, Multi-1", model: {normalize: false, embedding: last}, autoencoder.epochs: 0}
  - {name: "Random encoders, Multi-2", like: "Random encoders, Multi-1", model.variant: multi-2}
  - {name: "Denoising, Uni", like: "Random encoders, Multi-1", from: denoising, model.variant: uni}
  - {name: "Denoising, Multi-1", like: "Random encoders, Multi-1", from: denoising}
  - {name: "Denoising, Multi-2", like: "Denoising, Multi-1", model.variant: multi-2}
  - {name: "Denoising, Multi-2, pairs 4:4", like: "Denoising, Multi-2", train.balance: 4}
  - {name: "Contrastive, Uni", from: contrastive, autoencoder.epochs: 0, model.variant: uni}
  - {name: "Contrastive, Multi-1", from: contrastive, autoencoder.epochs: 0}
  - {name: "Contrastive, Multi-2", like: "Contrastive, Multi-1", model.variant: multi-2}
  - {name: "Contrastive, Uni at 16 pixels", model: {variant: uni, high: 16}}
  - {name: "The same from the last state", like: "Contrastive, Uni at 16 pixels", model.embedding: last}
