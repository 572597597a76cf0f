"""From manifests to the samples that a network learns from."""
