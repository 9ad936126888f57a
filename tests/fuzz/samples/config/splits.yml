- train_keys: [summe.h5/video_1]
  test_keys:
    - summe.h5/video_2
