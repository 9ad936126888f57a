task: summarization
data: {root: ., dataset: summaries.csv, features: f, width: 3, rate: 2}
