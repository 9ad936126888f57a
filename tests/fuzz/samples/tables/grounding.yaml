task: grounding
data: {root: ., manifest: queries.csv, streams: "f:3", video: "{stream}", text: f, text_width: 3}
