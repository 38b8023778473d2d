site_name: embedding-widget
theme:
  name: material
  font: false
  features: [content.code.copy, navigation.sections]
markdown_extensions:
  - tables
  - pymdownx.superfences:
      custom_fences:
        - name: mermaid
          class: mermaid
          format: !!python/name:pymdownx.superfences.fence_code_format
validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn
nav:
  - index.md
  - Guide: [guide/getting-started.md, guide/tables.md, guide/cells.md, guide/texts-and-pictures.md, guide/sharing.md]
  - Reference:
      - reference/api.md
      - reference/estimators.md
      - reference/controls.md
      - reference/data.md
      - reference/methods.md
      - reference/analyses.md
      - reference/performance.md
      - reference/hosts.md
      - reference/saved-file.md
  - For contributors: [dev/architecture.md]
