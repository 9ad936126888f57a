task: proposals
data: {root: ., features: f, width: 3, layout: activitynet}
model: {length: 8, durations: 8, groups: 1}
