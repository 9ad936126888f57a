# SumMe, transfer: trained on TVSum, OVP and YouTube, and tested on all of SumMe.
base: summe.yaml
data: {setting: transfer}
