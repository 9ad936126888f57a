# A small UniVTG on YouTube Highlights, from UMT's I3D features. docs/tasks/grounding.md lists the files.
base: youtube.yaml
data:
  streams: [rgb:1024, flow:1024]
  video: h5py/vid_{stream}.hdf5
  text: h5py/txt_clip.hdf5
model: {width: 64, heads: 4, ffn: 64, layers: 2}
train: {epochs: 30, lr: 5e-4}
sources:
  h5py/vid_*: The I3D features of github.com/TencentARC/UMT, with a dataset for each video, as `kino pack` writes them.
  h5py/txt_clip.hdf5: For each video, the tokens of its domain's name, from `kino extract clip-text`.
