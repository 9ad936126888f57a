# The same with a quarter of the labels, and a mean teacher for the rest.
base: demo.yaml
data: {labelled_fraction: 0.25}
model: {mean_teacher: true}
