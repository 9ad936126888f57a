# `make site` builds the manual from a copy of the README, docs/ and what they link to.
site_name: Kino
docs_dir: build/site-source
site_dir: build/site
use_directory_urls: false
theme: {name: mkdocs, highlightjs: false} # so that a page loads nothing from another host
validation: {omitted_files: warn, anchors: warn, unrecognized_links: warn}
markdown_extensions: [tables, fenced_code]
nav:
  - Start: [README.md, docs/install.md, docs/tutorial.md, docs/own-data.md, docs/python.md]
  - Tasks:
      - docs/tasks/detection.md
      - Proposals: [docs/tasks/proposals.md, docs/tasks/gtad.md, docs/tasks/proposal-data.md]
      - docs/tasks/summarization.md
      - docs/tasks/grounding.md
      - docs/labels.md
      - Retrieval: [docs/tasks/retrieval.md, docs/tasks/vrag.md, docs/tasks/multi-embed.md]
  - Train: [docs/training.md, docs/reports.md, docs/performance.md, docs/clusters.md, docs/gpu.md, docs/options.md]
  - Compare: [docs/ablations.md, docs/semi-supervised.md, docs/sweeps.md, docs/tables.md, docs/results.md]
  - Score:
      [docs/scoring.md, docs/scoring/proposals.md, docs/scoring/summarization.md, docs/scoring/grounding.md,
       docs/scoring/retrieval.md]
  - Videos: [docs/extract.md, docs/predict.md, docs/search.md, docs/video.md, docs/backbones.md]
  - Reference:
      [docs/data.md, docs/weights.md, docs/formats.md, docs/limits.md, docs/reliability.md, docs/library.md,
       docs/architecture.md, bench/README.md, bench/peers/README.md, CHANGELOG.md]
