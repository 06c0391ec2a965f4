"""Whether scanned pages can be read, and in which languages."""

from subprocess import SubprocessError

from remembot.base.settings import Settings
from remembot.knowledge.reading.tesseract import Tesseract, find_tesseract
from remembot_adapters.shared.findings import Finding

_CHECK = "scanned pages"
_INSTALL = "Run `apt install tesseract-ocr`, `dnf install tesseract` or `brew install tesseract`."


def check_ocr(settings: Settings) -> Finding:
    tesseract = Tesseract(find_tesseract(), settings.ocr_languages)
    if not tesseract.program:
        return Finding(_CHECK, "warning", "tesseract is not installed, so they are not read.", _INSTALL)
    try:
        missing = [name for name in tesseract.languages or ["eng"] if name not in tesseract.installed]
    except (OSError, SubprocessError):
        return Finding(_CHECK, "failed", "tesseract does not run.", _INSTALL)
    if missing:
        package = f"tesseract-ocr-{missing[0].replace('_', '-')}"
        fix = f"Install it, as with `apt install {package}`, or change REMEMBOT_OCR_LANGUAGES."
        return Finding(_CHECK, "failed", f"tesseract lacks the language {missing[0]}.", fix)
    return Finding(_CHECK, "ok", f"tesseract reads them in {', '.join(tesseract.languages)}.")
