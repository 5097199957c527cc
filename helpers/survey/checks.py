"""The checks that `examine` runs. To add one, write a function of a `Case` and register it."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from helpers.condition import (
    check_sensor,
    hiss_share,
    measure_patterns,
    order_track,
    regular_impacts,
    velocity_spectrum,
)
from helpers.condition.orders import Measured
from helpers.condition.severity import BAND
from helpers.errors import InputError
from helpers.signals.recording import Recording
from helpers.survey.case import Case, Outcome
from helpers.survey.exhibits import Answer, Outline, PlainSpectrum

if TYPE_CHECKING:
    from helpers.models import Diagnoser

Check = Callable[[Case], Outcome | None]

CHECKS: dict[str, Check] = {}
"""Every check by its name, in the order in which the report gives them."""

MOST_PATTERNS_NAMED = 2

LOUD_HISS = 0.5
"""Noise above the velocity's band is mentioned once it holds this share of the acceleration's power."""

# Each zone's status, its meaning in the standard, and what to do.
_ZONES = {
    "A": ("ok", "as smooth as a new machine", ""),
    "B": ("ok", "fit for long service", ""),
    "C": ("alarm", "too rough for long service", "Find the cause, and plan a repair for the next stop."),
    "D": ("danger", "rough enough to do damage", "Inspect it today, and stop it if the reading is confirmed."),
}

_BASELINE_ADVICE = {
    "ok": "",
    "watch": "Check that the duty and the sensor's place are as they were, and measure again soon.",
    "alarm": "Measure again at the same place and duty. If the change stays, find its cause.",
}


def register_check(name: str) -> Callable[[Check], Check]:
    """A decorator that adds a function to `CHECKS` under `name`.

    The function takes a `Case` and returns an `Outcome`, or None where it does not apply. An `InputError` that it
    raises becomes a warning, and the other checks go on.
    """

    def add(check: Check) -> Check:
        CHECKS[name] = check
        return check

    return add


@register_check("sensor")
def sensor(case: Case) -> Outcome:
    faults = case.health.faults
    if not faults:
        return Outcome(reason="The signal shows no fault of the sensor or its cable.")
    outline = Outline.of(case.recording.pick(case.recording.channels.index(faults[0].channel)))
    advice = " ".join(dict.fromkeys(fault.advice for fault in faults))
    return Outcome("check sensor", " ".join(fault.sentence for fault in faults), advice, evidence=outline)


@register_check("speed")
def speed(case: Case) -> Outcome | None:
    found = case.speed
    if found.hz is None:
        return None
    if found.profile is not None:
        reason = f"The speed moves between {60 * found.profile.min():,.0f} and {60 * found.profile.max():,.0f} rpm."
    elif found.confirmed:
        reason = f"The shaft turns at {60 * found.hz:,.0f} rpm, as measured."
    else:
        reason = f"The speed is taken to be {60 * found.hz:,.0f} rpm."
    return Outcome(reason=reason, warnings=(found.doubt,) if found.doubt else (), evidence=replace(found, profile=None))


@register_check("velocity")
def velocity(case: Case) -> Outcome:
    severity = case.severity
    status, meaning, advice = _ZONES[severity.zone]
    assumed = ", which is assumed" if case.machine.limits is None else ""
    reason = (
        f"The velocity is {severity.velocity_mm_s:.3g} mm/s RMS{_in_channel(case, severity.channel)}: "
        f"zone {severity.zone}, {meaning}, under {severity.zones.name}{assumed}."
    )
    warnings = []
    if (bandwidth := case.usable.bandwidth) and bandwidth < BAND[1]:
        warnings.append(
            f"The recording reaches only {bandwidth:g} Hz of the standard's {BAND[1]:,.0f} Hz, so the true velocity "
            "may be higher."
        )
    brief = f"{severity.velocity_mm_s:.3g} mm/s{_in_channel(case, severity.channel)}: zone {severity.zone}"
    brief += " of an assumed class." if assumed else "."
    return Outcome(status, reason, advice, tuple(warnings), severity, brief=brief)


@register_check("patterns")
def patterns(case: Case) -> Outcome:
    try:
        spectrum = case.severity.spectrum
    except InputError:  # The velocity's check says why. The reader can still look at the spectrum.
        return Outcome(evidence=PlainSpectrum.of(case.usable))
    if case.speed.profile is not None:
        spectrum = velocity_spectrum(order_track(case.usable, case.speed.profile))
    measured = measure_patterns(spectrum, case.speed.hz, case.machine)
    too_high = [found for found in measured if found.too_high]
    if too_high:
        reason = " ".join(_describe(case, found) for found in too_high[:MOST_PATTERNS_NAMED])
        first, *others = (found.pattern for found in too_high[:MOST_PATTERNS_NAMED])
        brief = f"A high level of {first.name}, which fits {first.causes}."
        brief += "".join(f" Also {other.name}." for other in others)
        return Outcome("watch", reason, first.test, evidence=tuple(measured), brief=brief)
    reason = "No pattern in the spectrum is above its limit."
    if large := [f"{found.pattern.name} ({found.velocity_mm_s:.2g} mm/s)" for found in measured if found.stands_out]:
        reason += f" Most of the velocity is {' and '.join(large)}."
    return Outcome("ok", reason, evidence=tuple(measured))


@register_check("hiss")
def hiss(case: Case) -> Outcome | None:
    """Many sound machines hiss too, so this only describes. A baseline shows whether the hiss is new."""
    share = hiss_share(case.usable)
    if share < LOUD_HISS:
        return None
    return Outcome(
        reason=f"Broadband noise above {BAND[1]:,.0f} Hz makes up {share:.0%} of the acceleration. That fits "
        "cavitation or a dry or damaged bearing, but also many a sound machine. Cavitation follows the suction "
        "pressure, and a dry bearing quietens when it is greased."
    )


@register_check("bearings")
def bearings(case: Case) -> Outcome | None:
    if not case.machine.bearings:
        return None
    evidence = case.bearing_evidence
    reason = evidence.reason.removesuffix(evidence.doubt).strip()  # The speed's check reports the doubt.
    if evidence.fault and evidence.strong:
        return Outcome("alarm", reason, "Plan to replace the bearing, and measure it often until then.", (), evidence)
    if evidence.fault:
        return Outcome("watch", reason, "Check the bearing's lubrication, and measure it more often.", (), evidence)
    if evidence.stray_hz:
        return Outcome("watch", reason, "Check the bearing's designation and the speed.", (), evidence)
    return Outcome("ok", reason, evidence=evidence)


@register_check("impacts")
def impacts(case: Case) -> Outcome | None:
    """Most plants' bearings are not listed, and a damaged one must not pass for want of its geometry."""
    if case.machine.bearings or not case.speed.hz:
        return None
    found = regular_impacts(case.usable, case.machine, case.speed)
    if found is None:
        return None
    channel, hz = found
    reason = (
        f"Impacts repeat at {hz:.4g} Hz ({hz / case.speed.hz:.2f}×){_in_channel(case, channel)}, which is no multiple "
        "of the speed. That fits a damaged rolling bearing."
    )
    return Outcome("watch", reason, "Give the bearing's designation or its maker's fault orders, to name the part.")


@register_check("baseline")
def baseline(case: Case) -> Outcome | None:
    if case.baseline is None:
        return None
    change = case.baseline.compare(case.at_its_speed, case.machine)
    return Outcome(change.status, change.reason, _BASELINE_ADVICE[change.status], change.warnings, change)


@register_check("model")
def model(case: Case) -> Outcome | None:
    if case.model is None:
        return None
    recording = case.model.intake_.pick(case.at_its_speed)
    health = check_sensor(recording, case.machine)  # Of the model's own channels.
    is_spoilt = any(fault.fatal for fault in health.faults)
    if health.faults and health.usable and not is_spoilt:
        recording = health.usable
    verdict = case.model.diagnose(recording)
    warnings = [*verdict.notes, *_assumptions(case.model, recording)]
    if is_spoilt:
        reason = "A channel that the model listens to cannot be trusted."
        verdict = replace(verdict, label=None, confidence=0.0, reason=reason)
        return Outcome(reason=f"The model gives no answer. {reason}", evidence=Answer(verdict))

    answer = Answer.of(verdict, case.model, recording)
    if verdict.label is None:
        reason = f"The model gives no answer; the nearest class is {verdict.nearest}. {verdict.reason}"
        advice = "Check that the machine, the sensor's place and the duty are those that the model was trained on."
        # What is left of a sensor's fault may be all that the model finds strange.
        return Outcome("check sensor" if health.faults else "watch", reason, advice, tuple(warnings), answer)
    confidence = "over 99%" if verdict.confidence > 0.99 else f"{verdict.confidence:.0%}"
    reason = f"The model says “{verdict.text}”, with a confidence of {confidence}. {verdict.reason}".strip()
    if verdict.label == case.model.healthy_:
        return Outcome("ok", reason, warnings=tuple(warnings), evidence=answer)
    if case.model.healthy_ is None:
        warnings.append("The model's answer sets no status. Train it with `healthy` naming the sound class.")
        return Outcome(None, reason, warnings=tuple(warnings), evidence=answer)
    return Outcome("alarm", reason, f"Inspect the machine for “{verdict.label}”.", tuple(warnings), answer)


def _assumptions(model: "Diagnoser", recording: Recording) -> list[str]:
    """What had to be assumed to give `recording` to `model`."""
    wanted = model.intake_.channels
    if wanted and recording.sensors != wanted:
        return [f"Its channels {list(recording.channels)} were taken for the model's {list(wanted)}."]
    return []


def _in_channel(case: Case, channel: str) -> str:
    return f" in channel {channel}" if len(case.recording.channels) > 1 else ""


def _describe(case: Case, found: Measured) -> str:
    return (
        f"The spectrum has {found.velocity_mm_s:.3g} mm/s of {found.pattern.name}{_in_channel(case, found.channel)}, "
        f"strongest at {found.strongest_hz:.4g} Hz, where {found.limit_mm_s:.2g} is allowed. "
        f"That fits {found.pattern.causes}."
    )
