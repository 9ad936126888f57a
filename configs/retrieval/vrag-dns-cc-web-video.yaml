# From the whitened dumps of DnS and S2VS, with mined negatives. The rate was set for raw features.
base: vrag-cc-web-video.yaml
data: {train: [vcdb/annotation, vcdb.pickle], features: vcdb.hdf5, frame_rates: "", test_features: cc_web_video.hdf5}
