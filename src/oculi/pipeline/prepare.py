"""The first stage: read each case, settle whose it is, then locate, judge and crop every disc."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from oculi.core.disc import Disc
from oculi.core.errors import UngradableError, UnreadableError
from oculi.core.identity import ConflictError, Identity, settle
from oculi.io.photograph import Source
from oculi.models.clinical import encode_history
from oculi.models.preprocessing import Preprocessing
from oculi.models.spec import QualityLimits
from oculi.pipeline import gradability
from oculi.pipeline.fields import Field
from oculi.pipeline.locator import Locator, Sighting
from oculi.pipeline.pairing import VOLUME_UNUSED, read_pair
from oculi.pipeline.quality import measure_quality
from oculi.pipeline.reading import enlarge, read_fields
from oculi.pipeline.request import Request
from oculi.pipeline.views import Prepared, View


@dataclass(frozen=True)
class Preparer:
    """Prepares cases for one model. Prediction, training and the audit all use it.

    >>> from oculi.example import PHOTOGRAPH
    >>> from oculi.models.folder import open_model
    >>> preparer = Preparer(Preprocessing(), Locator(open_model("disc-locator")), QualityLimits())
    >>> [prepared] = preparer.prepare([Request.of(PHOTOGRAPH)])
    >>> [view.square.shape for view in prepared.views]
    [(128, 128, 3)]
    """

    preprocessing: Preprocessing
    locator: Locator
    limits: QualityLimits

    def prepare(self, requests: Sequence[Request]) -> list[Prepared]:
        """One value for each request. A bad file gives one with an `error`, not an exception."""
        cases = [self._read(request) for request in requests]
        if self.preprocessing.view == "disc":
            cases = self._locate_discs(cases)
        return [self._add_history(case) for case in cases]

    def _add_history(self, case: Prepared) -> Prepared:
        if not self.preprocessing.clinical or case.error is not None:
            return case
        try:
            features, doubts = encode_history(self.preprocessing.clinical, case.request.clinical)
        except UnreadableError as error:
            return replace(case, views=[], error=str(error))
        views = [replace(one, clinical=features, doubts=one.doubts + doubts) for one in case.views]
        return replace(case, views=views)

    def _locate_discs(self, cases: list[Prepared]) -> list[Prepared]:
        fields = [field.pixels for case in cases for field in _fields_to_search(case)]
        sightings = iter(self.locator.locate(fields))
        return [
            self._crop_discs(case, [next(sightings) for _ in _fields_to_search(case)])
            for case in cases
        ]

    def _read(self, request: Request) -> Prepared:
        """With a view of each of the camera's fields, in which no disc has been sought yet."""
        sources = dict(request.stated)
        try:
            if request.refusal:
                raise UnreadableError(request.refusal)
            if self.preprocessing.volume:
                views = [read_pair(request, self.preprocessing, sources)]
            else:
                views = self._read_photograph(request, sources)
            return Prepared(request=request, identity=settle(sources), views=views)
        except UnreadableError as error:
            case = failed(request, str(error), sources)
            return replace(case, is_disputed=isinstance(error, ConflictError))

    def _read_photograph(self, request: Request, sources: dict[str, Identity]) -> list[View]:
        if request.image is None:
            raise UnreadableError("This model needs a photograph, and the case has none")
        fields = read_fields(request.image, self.preprocessing)
        sources["the DICOM file"] = fields[0].photograph.identity
        doubts = [] if request.volume is None else [VOLUME_UNUSED]
        return [replace(self._check(field), doubts=doubts) for field in fields]

    def _check(self, field: Field) -> View:
        needs_disc = self.preprocessing.view == "disc"
        view = View(camera_field=field) if needs_disc else View.cut(field, None, self.preprocessing)
        if field.photograph.refusal:
            return replace(view, refusal=field.photograph.refusal)
        try:
            gradability.check_picture(field.pixels, needs_colour=needs_disc)
        except UngradableError as error:
            return replace(view, refusal=str(error))
        return view

    def _crop_discs(self, case: Prepared, sightings: list[list[Sighting]]) -> Prepared:
        """Replace the view of each field that was searched by a view of each disc in it."""
        image = case.request.image
        if image is None or not case.views:
            return case
        views = [view for view in case.views if view.refusal]
        doubts = case.views[0].doubts
        try:
            for field, seen in zip(_fields_to_search(case), sightings, strict=True):
                given = case.request.disc if field is _field_of_given_disc(case) else None
                views += self._discs_of_field(image, field, seen, given)
        except UnreadableError as error:  # the file changed before it was read at a larger scale
            return replace(case, views=[], error=str(error))
        return replace(case, views=[replace(view, doubts=view.doubts + doubts) for view in views])

    def _discs_of_field(
        self, image: Source, field: Field, seen: list[Sighting], given: Disc | None
    ) -> list[View]:
        """The user's box replaces the sighting nearest to it, and leaves other eyes in the file."""
        views = []
        others = seen
        if given:
            nearest = min(seen, key=lambda one: one.disc.distance(field.to_field(given)))
            others = [sighting for sighting in seen if sighting is not nearest]
            views.append(self._view_given(image, field, given, seen[0]))
        views += [self._view_found(image, field, sighting, len(seen)) for sighting in others]
        unseen = gradability.doubt_unseen_eye(field.pixels, seen)
        return [replace(view, doubts=view.doubts + unseen) for view in views]

    def _view_found(self, image: Source, field: Field, sighting: Sighting, discs: int) -> View:
        try:
            gradability.check_sighting(field.pixels, sighting, discs_in_field=discs)
        except UngradableError as error:
            return View(camera_field=field, refusal=str(error))
        return self._view_disc(image, field, field.to_picture(sighting.disc), sighting)

    def _view_given(self, image: Source, field: Field, given: Disc, likeliest: Sighting) -> View:
        box = field.to_field(given)
        try:
            gradability.check_given_disc(field.pixels, box)
            [seen] = self.locator.look_closely([field.pixels], [box])
            sighting = gradability.confirm_given_disc(box, seen, likeliest=likeliest)
        except UngradableError as error:
            return View(camera_field=field, disc=given, is_disc_given=True, refusal=str(error))
        return replace(self._view_disc(image, field, given, sighting), is_disc_given=True)

    def _view_disc(self, image: Source, field: Field, disc: Disc, sighting: Sighting) -> View:
        """`disc` is in full-size pixels. An ungradable disc keeps its crop, for training."""
        crop_side = sighting.disc.diameter * self.preprocessing.diameters
        field = enlarge(image, field, self.preprocessing.size / crop_side)
        view = View.cut(field, disc, self.preprocessing)
        try:
            quality = measure_quality(field.pixels, field.to_field(disc))
            doubts = gradability.judge_quality(quality, sighting, self.limits)
            gradability.check_colour_depth(field.pixels)
        except UngradableError as error:
            return replace(view, refusal=str(error))
        return replace(view, doubts=doubts)


def failed(request: Request, reason: str, sources: dict[str, Identity]) -> Prepared:
    """A case with no view. It keeps as much of its identity as its sources agree on."""
    try:
        identity = settle(sources)
    except ConflictError as conflict:
        identity = conflict.agreed
    return Prepared(request=request, identity=identity, error=reason)


def _fields_to_search(case: Prepared) -> list[Field]:
    return [view.camera_field for view in case.views if view.camera_field and not view.refusal]


def _field_of_given_disc(case: Prepared) -> Field | None:
    """The first field that holds the user's box, or else the first, where it will be refused."""
    given = case.request.disc
    if given is None:
        return None
    fields = [
        field for field in _fields_to_search(case) if field.photograph.frame == case.request.frame
    ]
    return next((field for field in fields if field.holds(given)), fields[0] if fields else None)
