# QD-DETR's highlights on TVSum, from UMT's I3D features and title tokens. docs/tasks/grounding.md lists the files.
base: tvsum.yaml
data:
  streams: [rgb:1024, flow:1024]
  video: h5py/vid_{stream}.hdf5
  text: h5py/txt_umt.hdf5
model:
  network: qd-detr
  mark_range: [1, 5]
train:
  epochs: 2000
  lr: 1e-3
  warmup_epochs: 0
  validate_every: 5
eval:
  highlight: saliency
sources:
  h5py/vid_*: The I3D features of github.com/TencentARC/UMT, with a dataset for each video, as `kino pack` writes them.
  h5py/txt_umt.hdf5: The tokens of each video's title in the same download, packed likewise.
