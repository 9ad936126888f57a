# TVSum, augmented: SumMe, OVP and YouTube join the training videos of each fold.
base: tvsum.yaml
data: {setting: augmented}
