# TVSum, transfer: trained on SumMe, OVP and YouTube, and tested on all of TVSum.
base: tvsum.yaml
data: {setting: transfer}
