task: grounding
data: {root: ., streams: "f:3", video: "{stream}", text: f, text_width: 3}
