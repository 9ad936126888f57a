# SSTAP on I3D features of ActivityNet-1.3: a folder i3d/ with v_<id>.npy or .csv, of any length.
base: activitynet.yaml
data: {features: i3d, width: 2048}
sources:
  i3d: >-
    Your own I3D features: v_ID.npy or v_ID.csv for each video, [steps, 2048].
