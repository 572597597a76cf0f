"""From a recipe to a model folder."""

import os

# Read as torch loads. Without huge pages, page faults take up to half of a CPU training step.
os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
