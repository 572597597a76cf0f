"""The middle stage: run the network on a batch of views."""

from collections.abc import Sequence

from oculi.models.folder import ModelFolder
from oculi.models.runtime import Network, Tensors
from oculi.pipeline.pairing import pair_inputs, pair_pixels
from oculi.pipeline.views import View


class Classifier:
    """A model's network, fed as its preprocessing says."""

    def __init__(self, model: ModelFolder) -> None:
        self.spec = model.spec
        self._network = Network(model)

    def run(self, views: Sequence[View]) -> list[Tensors]:
        """For each view: `logits` (classes,), `maps` (classes, height, width) and `familiarity`.

        A paired network gives two sets of maps, the image's and then the volume's.
        """
        return self._network([self._inputs(view) for view in views])

    def _inputs(self, view: View) -> Tensors:
        history = {} if view.clinical is None else {"clinical": view.clinical}
        return self._pictures(view) | history

    def _pictures(self, view: View) -> Tensors:
        preprocessing = self.spec.preprocessing
        if preprocessing.volume:
            return pair_inputs(preprocessing, *pair_pixels(view, preprocessing))
        assert view.square is not None
        return {"image": preprocessing.normalize(view.square)}
