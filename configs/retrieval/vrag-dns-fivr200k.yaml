# From the whitened dumps of DnS and S2VS, with mined negatives. The rate was set for raw features.
base: vrag-fivr200k.yaml
data: {train: [vcdb/annotation, vcdb.pickle], features: vcdb.hdf5, frame_rates: "", test_features: fivr_200k.hdf5}
