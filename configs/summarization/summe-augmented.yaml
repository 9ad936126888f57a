# SumMe, augmented: TVSum, OVP and YouTube join the training videos of each fold.
base: summe.yaml
data: {setting: augmented}
