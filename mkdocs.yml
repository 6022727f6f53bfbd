site_name: deap_gnp
site_description: Genetic Network Programming with Sarsa learning, for DEAP
site_dir: build/site
use_directory_urls: false  # so that the pages also open straight from the disk
exclude_docs: |
  hooks.py
  __pycache__/
hooks: [docs/hooks.py]

theme:
  name: material
  font: false  # the site loads nothing from the network
  features: [navigation.sections, navigation.footer, content.code.copy]

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [.]
          options:
            docstring_style: google
            docstring_section_style: list
            docstring_options:
              returns_multiple_items: false
              returns_named_value: false
            extensions: [docs/hooks.py]
            filters: ["!^_"]
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_root_heading: true
            show_root_full_path: false
            show_source: false

nav:
  - Home: index.md
  - Getting started:
      - Install: getting-started/install.md
      - A first trading rule: getting-started/first-rule.md
      - A problem of your own: getting-started/own-problem.md
  - Guides:
      - Trading:
          - Train and test a rule: guides/trading.md
          - Control risk: guides/risk.md
          - Tell an edge from luck: guides/verdict.md
          - Your own indicators and filters: guides/indicators.md
          - Pick among many instruments: guides/universe.md
          - Results and daily use: guides/daily-use.md
          - Take a rule away: guides/export.md
      - Research:
          - Build the Trader yourself: guides/rebuild-trader.md
          - Look inside a network: guides/inspecting.md
          - The gene fields: guides/genes.md
          - An operator of your own: guides/own-operator.md
          - A learning rule of your own: guides/own-learning-rule.md
          - Port a GP example: guides/parity.md
          - Several seeds and a figure: guides/experiments.md
          - With the rest of DEAP: guides/deap.md
          - Environments: guides/environments.md
      - Forecasting: guides/forecasting.md
      - Many series: guides/many-series.md
      - Long runs: guides/long-runs.md
  - Explanation:
      - How GNP works: explanation/method.md
      - How the papers' networks trade: explanation/trading.md
      - The search for trading rules: explanation/search.md
      - How the forecaster works: explanation/forecaster.md
      - Architecture: explanation/architecture.md
  - Reference:
      - Glossary: reference/glossary.md
      - API:
          - Overview: reference/api.md
          - deap_gnp: reference/api-plugin.md
          - trading: reference/api-trading.md
          - forecast: reference/api-forecast.md
          - Environments and data: reference/api-environments.md
      - Price files: reference/price-files.md
      - Series files: reference/series-files.md
      - Bundled data: data.md
      - Benchmarks: reference/benchmarks.md
      - Trading benchmarks: reference/trading-benchmarks.md
  - Contributing: contributing.md
