"""The rate, shaft speed and unit that a file states in its settings and column titles."""

import math
import re
from collections.abc import Iterable, Iterator

from helpers.signals.recording import canonical_unit

SECONDS = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9, "min": 60.0}
HERTZ = {"hz": 1.0, "khz": 1e3, "mhz": 1e6, "rpm": 1 / 60}
LEAST_RATE: dict[str | None, float] = {"hz": 200, None: 200}
LEAST_SPEED: dict[str | None, float] = {"rpm": 20}
OTHER_UNITS = {"°c", "°f", "degc", "bar", "kpa", "mpa", "psi", "nm", "kw", "deg", "°", "%"}
"""Units of process values that loggers write beside the vibration."""

_SPELLINGS = {
    spelling: unit
    for unit, spellings in {
        "s": "s sec secs second seconds sek", "ms": "ms msec millis millisecond milliseconds",
        "us": "us µs μs usec micros microsecond microseconds", "ns": "ns nanos nanoseconds", "min": "min",
        "hz": "hz s/s sa/s sps samples/s 1/s", "khz": "khz ks/s ksa/s ksps", "mhz": "mhz",
        "rpm": "rpm 1/min u/min r/min",
        "m/s^2": "mps2 ms2 m_s2 m_s_2", "mm/s": "mms mm_s mmps", "counts": "counts lsb", "Pa": "pa", "A": "amps",
    }.items()
    for spelling in spellings.split()
} | {unit: unit for unit in OTHER_UNITS}  # fmt: skip

_RATE = (
    r"sampl(?:e|ing)[ _-]?(?:rate|freq(?:uency)?)|sampled at|scan[ _]?rate|f_?s|s_?rate|sfreq|abtast(?:rate|frequenz)"
    r"|[ée]chantillonnage|muestreo|采样[频]?率|^(?:sr|sampling|samples per second)"
)
_INTERVAL = (
    r"sampl(?:e|ing)[ _-]?(?:interval|period|time)|delta[ _]?[xt]|time[ _]?(?:step|increment)|abtastintervall"
    r"|^(?:dt|ts|t?interval|(?:wf_|x_?)?increment)"
)
_SPEED = (
    r"(?:shaft|rotation(?:al)?|rotating|running)[ _]?(?:speed|freq(?:uency)?|rate)?|^speed|drehzahl"
    r"|(?:motor|pump)(?:[ _]?speed|(?=[^a-z]*rpm))"  # A motor's frequency is that of its supply.
)
_VALUE = (
    r"(?P<value>(?:[1-9]\d{0,2}(?:[.,' \xa0\u202f]\d{3})+(?:[.,]\d+)?|\d*[.,]?\d+)(?:e[+-]?\d+)?)(?![\d:]|[.,/-]\d)"
)
_UNIT = r"(?:1/)?[a-zµμ/]+"


def known_unit(text: str) -> str | None:
    """The standard spelling of a unit of vibration, time, frequency or a process value, or None."""
    text = text.strip(" ()[]{}")
    return _SPELLINGS.get(text.lower()) or canonical_unit(re.sub(r"(?i)[ _-]*(pk|peak)$", "", text))


def split_unit(title: str) -> tuple[str, str | None]:
    """Name and unit of a title such as "x [m/s²]", "Time/ms" or "accel_g". A suffix stays part of the name."""
    marked = re.fullmatch(r"(.*?)\s*[(\[{（](.+)[)\]}）]", title) or re.fullmatch(r"(.+?)\s*(?:/|,| in )\s*(.+)", title)
    if marked and (unit := known_unit(marked[2])) and not known_unit(title):
        return marked[1] or title, unit
    for start in [0, *(gap.end() for gap in re.finditer(r"[_ ]|(?<=[a-z])(?=[A-Z][a-z])", title))]:
        # A last V or M is as likely to mean vertical or motor.
        if title[start:].lower() not in ("v", "m") and (unit := known_unit(title[start:])):
            return title, unit
    return title, None


def to_number(text: str, least: float = 0.0) -> float:
    """A number with either decimal mark. Where that would make it less than `least`, the mark groups thousands.

    Nobody samples at 25.600 Hz, or runs a shaft at 1,797 rpm and means less than two.
    """
    text = re.sub(r"['’\s]|[.,](?=\d{3}[.,])", "", text).replace(",", ".")
    if not re.fullmatch(r"(\d+\.?\d*|\.\d+)([eE][+-]?\d\d?)?", text):
        return math.nan
    return float(text.replace(".", "") if re.fullmatch(r"[1-9]\d*\.\d{3}", text) and float(text) < least else text)


def _numbers(key: str, lines: Iterable[str], least: dict[str | None, float]) -> Iterator[tuple[float, str | None]]:
    """Each positive number stated for `key`, with the unit before or after it. `least` is per unit, for `to_number`."""
    pattern = re.compile(
        rf"(?<![^\W_])(?:{key})(?![^\W_])[ _]*(?:in )?[(\[]?(?P<before>{_UNIT})?[)\]]?[\s:=：]*{_VALUE}"
        rf"\s*[(\[]?(?P<after>{_UNIT})?",
        re.IGNORECASE,
    )
    for line in lines:
        for found in pattern.finditer(line):
            unit = known_unit(found["after"] or "") or known_unit(found["before"] or "")
            value = to_number(found["value"], least.get(unit, 0))
            if value > 0 and (unit or not found["before"]):
                yield value, unit


def stated_rates(lines: Iterable[str]) -> list[float]:
    """The sampling rates in Hz that `lines` state, directly or else as an interval."""
    lines = list(lines)

    def rates(key: str) -> list[float]:
        # A bare 25.6 may be kilohertz, and a bare interval of 0.05 milliseconds: neither states a rate.
        return [v * HERTZ[u or "hz"] for v, u in _numbers(key, lines, LEAST_RATE) if u in HERTZ or (not u and v >= 100)]

    steps = [v * SECONDS[u or "s"] for v, u in _numbers(_INTERVAL, lines, {}) if u in SECONDS or (not u and v <= 0.01)]
    found = rates(_RATE) or [roundest(1 / step, 5e-6) for step in steps if step < 1] or rates("^rate")
    return list(dict.fromkeys(rate for rate in found if rate >= 100)) or found[:1]


def stated_speed(lines: Iterable[str]) -> float | None:
    """The shaft speed in Hz, where `lines` state exactly one, with its unit."""
    lines = list(lines)
    speeds = {v * HERTZ[u] for v, u in _numbers(_SPEED, lines, LEAST_SPEED) if u in ("hz", "rpm")}
    speeds |= {v / 60 for v, _ in _numbers(r"^(?:x\d+)?rpm", lines, {None: 20, **LEAST_SPEED})}
    return speeds.pop() if len({round(speed, 6) for speed in speeds}) == 1 else None


def stated_unit(lines: Iterable[str]) -> str | None:
    """The unit of vibration, where `lines` state exactly one."""
    key = r"(?i)(?:^|[,;\t] *)(?:(?:y|engineering|physical|signal|data)[ _]?)?(?:units?|eu|einheit)[\s:=]+([^\s,;]+)"
    units = {known_unit(text) for line in lines for text in re.findall(key, line)} - {None, *SECONDS, *HERTZ}
    return units.pop() if len(units) == 1 else None


def roundest(rate: float, tolerance: float) -> float:
    """The power of two, or else the number with the fewest digits, within a relative `tolerance` of `rate`."""
    short = [float(f"{rate:.{digits}g}") for digits in range(1, 18)]
    binary = float(2 ** int(rate * 1.5).bit_length() / 2)
    return next(nice for nice in [*short[:2], binary, *short[2:]] if abs(nice - rate) <= tolerance * rate)
