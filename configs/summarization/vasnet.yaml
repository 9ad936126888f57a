# VASNet's published training settings, which the other configs here share.
task: summarization
train:
  epochs: 300
  lr: 0.00005
  weight_decay: 0.00001
  divergence: 0 # one video's loss can be many times another's
sources:
  eccv16_dataset_*: >-
    In datasets.zip, which datasets_models_urls.txt of github.com/ok1zjf/VASNet links. The canonical setting needs only
    the file of data.dataset.
  ydata-tvsum50-anno.tsv: Optional. TVSum's own ratings, from github.com/yalesong/tvsum.
