# The manual: `make docs` builds it into site/. Paths in `nav` start at the repository's root.
site_name: Oculi
site_description: Reads eye images and helps diagnose them. Research software, not a medical device.
copyright: Oculi is research software, not a medical device.
strict: true
exclude_docs: site/*.py
hooks: [docs/site/pages.py]
validation:
  omitted_files: warn
  anchors: warn

# The site opens from disk and fetches nothing: no web fonts, and its own stand-in for a worker.
theme:
  name: material
  font: false
  icon: { logo: material/eye-outline }
  features: [navigation.sections, navigation.footer, content.code.copy]
  palette:
    - { media: "(prefers-color-scheme: light)", scheme: default, primary: blue grey }
    - { media: "(prefers-color-scheme: dark)", scheme: slate, primary: blue grey }
extra:
  generator: false
  polyfills: [docs/site/iframe-worker.js]

markdown_extensions:
  - admonition
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: { permalink: true, toc_depth: 3 }

plugins:
  - search
  - offline
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            extensions: [docs/site/examples.py]
            filters: ["!^_"]
            heading_level: 3
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_root_heading: true
            show_signature_annotations: true
            show_source: false
            docstring_section_style: list
            docstring_options: { warnings: false }

nav:
  - Start: README.md
  - Guides:
      - For clinicians: docs/guide-clinicians.md
      - For researchers: docs/guide-researchers.md
      - For imaging engineers: docs/guide-engineers.md
  - Tutorials:
      - A first model: docs/tutorial.md
      - A study of three sites: docs/tutorial-sites.md
  - Grading:
      - Predicting: docs/predicting.md
      - Patients and worklists: docs/patients.md
      - File formats: docs/formats.md
      - The web page: docs/web.md
      - The referral: docs/referral.md
      - Comparing visits: docs/follow-up.md
      - Calibrating for a site: docs/calibrating.md
      - The bundled classifier: src/oculi/weights/disc-edema/card.md
      - The bundled locator: src/oculi/weights/disc-locator/card.md
  - Research:
      - Data: docs/data.md
      - Audit: docs/audit.md
      - Training: docs/training.md
      - Evaluating: docs/evaluating.md
      - Cross-validation: docs/cross-validation.md
      - OCT volumes: docs/volumes.md
      - The two papers: docs/papers.md
      - WHA-Net's tables: docs/wha-net-tables.md
  - In a hospital:
      - PACS: docs/pacs.md
      - DICOM conformance: docs/dicom-conformance.md
      - HTTP API: docs/api.md
      - Archives: docs/archives.md
      - Speed: docs/speed.md
  - Reference:
      - Python API: docs/reference.md
      - Model folders: docs/models.md
      - Glossary: docs/glossary.md
      - Architecture: docs/architecture.md
      - Changes: CHANGELOG.md
