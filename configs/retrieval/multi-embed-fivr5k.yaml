# The multi-embedding model (Multi-2, pairs balanced 1:1), trained on VCDB and tested on FIVR-5K.
# docs/tasks/retrieval.md lists what data.root must hold. `train` is the scorer's stage.
task: retrieval
model: {network: multi-embed}
data:
  train: vcdb.pickle
  features: vcdb_keyframes.h5
  benchmark: fivr
  subset: 5k
  test: [annotation.json, fivr.pickle]
  test_features: fivr_5k_keyframes.h5
train: {epochs: 20, lr: 1e-4}
sources:
  "*.pickle": In datasets/ of github.com/mever-team/distill-and-select.
  vcdb.pickle: In datasets/ of github.com/MKLab-ITI/ndvr-dml.
  annotation.json: In dataset/ of github.com/MKLab-ITI/FIVR-200K.
  youtube_ids.txt: In dataset/ of github.com/MKLab-ITI/FIVR-200K.
  "*_keyframes.h5": >-
    `kino extract keyframes` makes each from its dataset's videos.
