"""The last stage: from the network's outputs to each eye's finding, and the case's record."""

from dataclasses import dataclass, replace
from typing import Any

from oculi.core.people import check_digits
from oculi.core.record import Finding, Record, Status
from oculi.core.triage import Triage
from oculi.models.runtime import Tensors
from oculi.models.spec import ModelSpec
from oculi.pipeline.gradability import UNCLEAR, is_far_from_refused, judge_lost_detail
from oculi.pipeline.views import Prepared, View

LOW_CONFIDENCE = "Low diagnostic confidence: clinical review recommended"
NOT_RULED_OUT = "Too near the limit to be cleared: clinical review recommended"
UNFAMILIAR = "Unlike the pictures this model learnt from: clinical review recommended"

SURE_ALARM = 0.8
"""Swelling that shows this surely through a poor picture is reported, and not sent for a retake."""


@dataclass(frozen=True)
class Decider:
    """Applies a model's calibration and policy. No other code makes a finding or a record."""

    spec: ModelSpec
    threshold: float
    model_id: str

    def finding(self, view: View, outputs: Tensors | None) -> Finding:
        """The answer for one eye. A view that was refused has no outputs."""
        place: dict[str, Any] = {
            "disc": view.disc and view.disc.rounded(),
            "frame": view.camera_field.photograph.frame if view.camera_field else 0,
        }
        if outputs is None:
            return Finding(status="ungradable", reason=view.refusal, triage=Triage.RETAKE, **place)

        classes = self.spec.classes
        chances = self.spec.probabilities(outputs["logits"]).round(6)
        probabilities = dict(zip(classes, chances.tolist(), strict=True))
        label = classes[chances.argmax()]
        confidence = float(chances.max())
        advice, is_hidden = judge_lost_detail(outputs, self.spec.quality.lost_detail)
        if is_hidden and self.spec.chance_of_harm(probabilities) < SURE_ALARM:
            return Finding(status="ungradable", reason=advice, triage=Triage.RETAKE, **place)
        doubts = [*view.doubts, advice] if advice else view.doubts
        reasons = self._reasons_for_review(label, probabilities, doubts, outputs)
        status: Status = "review" if reasons else "ok"
        return Finding(
            status=status,
            label=label,
            confidence=confidence,
            probabilities=probabilities,
            reason=". ".join(reasons) or None,
            triage=self.spec.policy.triage(status, label),
            **place,
        )

    def most_urgent(self, findings: list[Finding]) -> int:
        """The position of the finding that fills the record."""
        return findings.index(min(findings, key=self.spec.policy.urgency))

    def record(self, case: Prepared, findings: list[Finding]) -> Record:
        """`findings` has one for each of the case's views."""
        if case.error is not None:
            failure = Finding(status="error", reason=case.error, triage=Triage.RETAKE)
            return self._fill(case, failure)
        chosen = self.most_urgent(findings)
        finding = findings[chosen]
        others = findings[:chosen] + findings[chosen + 1 :]
        if others and finding.reason:
            several = f"The file shows {len(findings)} eyes, and this is the most urgent"
            finding = replace(finding, reason=f"{finding.reason}. {several}")
        disc_source = "user" if case.views[chosen].is_disc_given else "locator"
        return self._fill(
            case, finding, other_discs=others, disc_source=finding.disc and disc_source
        )

    def _reasons_for_review(
        self, label: str, probabilities: dict[str, float], doubts: list[str], outputs: Tensors
    ) -> list[str]:
        screening = self.spec.calibration.screening
        harm = self.spec.chance_of_harm(probabilities)
        is_plainly_harmless = harm < screening.unclear_share * screening.clear_below
        reasons = list(dict.fromkeys(doubts))  # a fixed limit and the network may agree
        if is_plainly_harmless and is_far_from_refused(outputs, self.spec.quality.lost_detail):
            reasons = [doubt for doubt in reasons if doubt not in UNCLEAR]
        if label in self.spec.policy.always_review:
            reasons.insert(0, self.spec.policy.always_review[label])
        is_harmless = label in self.spec.policy.harmless
        if not probabilities[label] >= self.threshold:  # also true if the network gave no number
            reasons.append(LOW_CONFIDENCE)
        elif is_harmless and harm >= screening.clear_below:
            reasons.append(NOT_RULED_OUT)
        elif outputs["familiarity"] < self.spec.calibration.min_familiarity:
            reasons.append(UNFAMILIAR)
        return reasons

    def _fill(self, case: Prepared, finding: Finding, **more: Any) -> Record:
        return Record(
            **vars(finding),
            patient=case.identity.patient,
            eye=case.identity.eye,
            date=case.identity.date,
            person=check_digits(case.identity.name, case.identity.born),
            input=case.request.name,
            volume=case.request.volume_name,
            model=self.model_id,
            advice=self.spec.policy.advise(finding.triage),
            **more,
        )
