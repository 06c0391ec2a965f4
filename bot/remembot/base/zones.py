"""Time zones as people name them, and how a region writes its dates."""

import re
import zoneinfo
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from functools import cache
from typing import TYPE_CHECKING
from zoneinfo import ZoneInfo

from remembot.base.wording import Words
from remembot.base.wording.templates import locale_of

if TYPE_CHECKING:
    from babel import Locale

_OFFSET = re.compile(r"(?:utc|gmt)? ?([-+−]) ?(\d\d?)(?:[:.]?(00|30|45))?")


@dataclass(frozen=True)
class Calendar:
    """How one person tells the time."""

    zone: str = "UTC"
    language: str | None = None

    def local(self, moment: datetime) -> datetime:
        return moment.astimezone(ZoneInfo(self.zone))

    def day(self, moment: datetime) -> date:
        return self.local(moment).date()

    @property
    def month_first(self) -> bool:
        """Whether 5/8 is in May."""
        return _month_first(self.zone, self.language or "")

    def write_day(self, moment: datetime, *, weekday: bool = False) -> str:
        from babel.dates import format_date, format_skeleton

        if weekday:
            return format_skeleton("yMMMEd", self.day(moment), locale=self._locale)
        return format_date(self.day(moment), locale=self._locale)

    def write_time(self, moment: datetime) -> str:
        from babel.dates import format_time

        return format_time(self.local(moment).time(), "short", locale=self._locale)

    def write_moment(self, moment: datetime, *, weekday: bool = False) -> str:
        pattern = str(self._locale.datetime_formats["medium"]).replace("'", "")
        return pattern.format(self.write_time(moment), self.write_day(moment, weekday=weekday))

    @property
    def _locale(self) -> "Locale":
        """Of the words that the date will stand among."""
        return locale_of(Words(self.language).tag, _region_of(self.zone))


def _region_of(zone: str) -> str | None:
    from babel.core import get_global

    region = get_global("zone_territories").get(get_global("zone_aliases").get(zone, zone))
    return None if region in ("ZZ", "001") else region


@cache
def _month_first(zone: str, language: str) -> bool:
    """The zone tells the region better than the language: platforms report much of the world as en-US."""
    from babel import Locale, UnknownLocaleError
    from babel.core import get_global

    region = _region_of(zone)
    spoken = get_global("likely_subtags").get(f"und_{region}", f"en_{region}") if region else None
    try:
        locale = Locale.parse(spoken or language.replace("-", "_"))
    except (ValueError, UnknownLocaleError):
        return False
    return str(locale) != "en" and str(locale.datetime_skeletons["Md"]).startswith("M")


def machine_zone() -> str:
    import tzlocal

    try:
        return zone_named(tzlocal.get_localzone_name() or "") or "UTC"
    except (LookupError, ValueError):
        return "UTC"


def zone_named(text: str, language: str | None = None) -> str | None:
    """From its IANA name, its city, a country that has only it, or an offset such as UTC+9."""
    name = _plain(text)
    if offset := _OFFSET.fullmatch(name):
        ahead = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
        return _always_at(ahead if offset[1] == "+" else -ahead)
    return _by_name().get(name) or _by_place((language or "en")[:2]).get(name) or _by_place("en").get(name)


def _plain(name: str) -> str:
    return " ".join(name.casefold().replace("_", " ").strip(" \"'`.“”").split())


@cache
def _by_name() -> dict[str, str]:
    """Without names such as EST, which people mean to follow summer time and which do not."""
    zones = sorted(zone for zone in zoneinfo.available_timezones() if "/" in zone)
    cities = {_plain(zone.rpartition("/")[2]): zone for zone in zones if zone.startswith(_CONTINENTS)}
    return cities | {_plain(zone): zone for zone in zones} | dict.fromkeys(("utc", "gmt", "etc/utc"), "UTC")


_CONTINENTS = ("Africa", "America", "Asia", "Atlantic", "Australia", "Europe", "Indian", "Pacific")


@cache
def _by_place(language: str) -> dict[str, str]:
    from babel import Locale, localedata
    from babel.core import get_global

    if not localedata.exists(language):
        return {}
    locale = Locale(language)
    places = {about["city"]: zone for zone, about in locale.time_zones.items() if "city" in about}
    for country, zones in get_global("territory_zones").items():
        if len(zones) == 1 and country in locale.territories:
            places[locale.territories[country]] = zones[0]
    return {_plain(place): zone for place, zone in places.items() if _plain(zone) in _by_name()}


def _always_at(ahead: timedelta) -> str | None:
    if not ahead % timedelta(hours=1):
        return _by_name().get(f"etc/gmt{-ahead // timedelta(hours=1):+}")  # IANA's sign is the opposite
    seasons = [datetime(datetime.now(UTC).year, month, 1, tzinfo=UTC) for month in (1, 7)]
    for zone in _by_name().values():
        if all(moment.astimezone(ZoneInfo(zone)).utcoffset() == ahead for moment in seasons):
            return zone
    return None
