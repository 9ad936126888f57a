# A small UniVTG on YouTube Highlights, from UMT's I3D features. docs/tasks/grounding.md lists the files.
base: youtube.yaml
data:
  streams: [rgb:1024, flow:1024]
  video: h5py/vid_{stream}.hdf5
  text: h5py/txt_clip.hdf5
model: {width: 64, heads: 4, ffn: 64, layers: 2}
train: {epochs: 30, lr: 5e-4}
