"""Plain text for what is raised or lowered, so that 10⁶ never reads as 106."""

import re

_PLAIN = "0123456789+-−–=()"
_RAISED = str.maketrans(_PLAIN + "n", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻⁼⁽⁾ⁿ")
_LOWERED = str.maketrans(_PLAIN, "₀₁₂₃₄₅₆₇₈₉₊₋₋₋₌₍₎")
_FIGURES = re.compile(r"[0-9+\-−–=(),\s]*")
# 1st, 2e, nº, ®, † and [3] read rightly on the line.
_CLEAR = re.compile(r"\D{2,}|\s*[eoaºª\W]\s*|\s*\[.*", re.DOTALL)


def raised(text: str) -> str:
    if _FIGURES.fullmatch(text) or text == "n":
        return text.translate(_RAISED)
    return text if _CLEAR.fullmatch(text) else f"^{text}"


def lowered(text: str) -> str:
    return (
        text.translate(_LOWERED)
        if _FIGURES.fullmatch(text)
        else f"_{text}"
        if text.strip().isalnum()
        else text
    )


def without_note_marks(text: str) -> str:
    return re.sub(r"\[\^\d+\]", "", text)
