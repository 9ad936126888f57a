# `make site` builds the manual from a copy of the README, docs/ and what they link to.
site_name: Kino
docs_dir: build/site-source
site_dir: build/site
use_directory_urls: false
theme: {name: mkdocs, highlightjs: false} # so that a page loads nothing from another host
validation: {omitted_files: warn, anchors: warn, unrecognized_links: warn}
markdown_extensions: [tables, fenced_code]
nav:
  - Start: [README.md, docs/install.md, docs/tutorial.md, docs/own-data.md, docs/videos.md]
  - Tasks:
      [docs/tasks/detection.md, docs/tasks/proposals.md, docs/tasks/summarization.md, docs/tasks/grounding.md,
       docs/tasks/retrieval.md]
  - Experiments: [docs/training.md, docs/sweeps.md, docs/semi-supervised.md, docs/scoring.md, docs/results.md]
  - Your own models: [docs/python.md, docs/library.md, docs/weights.md, docs/architecture.md]
  - Speed: [docs/speed.md, docs/gpu.md, bench/README.md, bench/peers/README.md]
  - Reference: [docs/options.md, docs/data.md, docs/formats.md, docs/limits.md, tests/README.md, CHANGELOG.md]
