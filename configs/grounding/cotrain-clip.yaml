# The same at the size of the authors' released CLIP-only model. Pretrain with these two options too.
base: cotrain.yaml
data:
  streams: clip:512
model:
  width: 512
