# VRAG as published: trained on VCDB and tested on FIVR-5K, from the authors' R-MAC features.
# With a wrong data.root, Kino lists what data.root must hold.
task: retrieval
model: {network: vrag}
seed: 12345
data:
  train: [vcdb/annotation, triplets.pk]
  features: vcdb*/frame-features/rmac
  frame_rates: vcdb/video-metadata
  benchmark: fivr
  subset: 5k
  test: [annotation.json, fivr.pickle]
  test_features: fivr5k/frame-features/rmac
train: {epochs: 120, lr: 3e-7, validate_every: 10}
sources:
  "*.pickle": In datasets/ of github.com/mever-team/distill-and-select.
  vcdb.pickle: In datasets/ of github.com/MKLab-ITI/ndvr-dml.
  annotation.json: In dataset/ of github.com/MKLab-ITI/FIVR-200K.
  youtube_ids.txt: In dataset/ of github.com/MKLab-ITI/FIVR-200K.
  vcdb/annotation: VCDB's annotations, from www.yugangjiang.info/research/VCDB.
  triplets.pk: ViSiL's triplets, from ndd.iti.gr/visil/triplets.pk.
  "*/frame-features/rmac": >-
    R-MAC features. github.com/Kennard123661/VRAG links those of EVVE and FIVR-5K, and `kino extract resnet50-vrag`
    makes the others from the videos.
  vcdb/video-metadata: >-
    The videos' frame rates, as the scripts of github.com/Kennard123661/VRAG write them. With data.frame_rates= a frame
    is a second.
  "*.hdf5": The features that the README of github.com/mever-team/distill-and-select links.
