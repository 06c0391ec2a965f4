"""The numbers of a list's items."""

_ROMAN = dict(
    zip(
        (1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1),
        ("m", "cm", "d", "cd", "c", "xc", "l", "xl", "x", "ix", "v", "iv", "i"),
        strict=True,
    )
)


def numeral(number: int, first: str) -> str:
    """`first` is how the series writes one: 1, 01, a, A, i, I or 一."""
    if first in ("a", "A") and 0 < number <= 26 * 3:
        return chr(ord(first) + (number - 1) % 26) * ((number + 25) // 26)
    if first in ("i", "I") and 0 < number < 4000:
        written = ""
        for value, letters in _ROMAN.items():
            written += letters * (number // value)
            number %= value
        return written.upper() if first == "I" else written
    if first == "一" and 0 < number < 100:
        digits, (tens, ones) = ["", *"一二三四五六七八九"], divmod(number, 10)
        return digits[tens] * (tens > 1) + "十" * (tens > 0) + digits[ones]
    return str(number).zfill(2 if first == "01" else 1)
