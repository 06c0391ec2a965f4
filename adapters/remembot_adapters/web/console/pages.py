"""Turning templates into responses."""

import logging
import secrets
from functools import cache
from typing import TYPE_CHECKING

from aiohttp import web
from aiohttp.typedefs import Handler

from remembot.service.operator.actions import Done, Refused
from remembot.service.operator.sign_in import DatabaseUnavailable
from remembot_adapters.web.console import quantities
from remembot_adapters.web.console.address import ROOT

if TYPE_CHECKING:
    import jinja2

log = logging.getLogger(__name__)

CSRF = web.RequestKey("csrf", str)
"""Set only for a request with a session."""
SESSION = web.RequestKey("session", str)
NOTICE = web.RequestKey("notice", Done)

_ERRORS = {
    404: "There is no such page.",
    405: "This address only takes a form.",
    413: "The form is too large.",
}


@cache
def _templates() -> "jinja2.Environment":
    import jinja2

    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= quantities.FILTERS
    templates.globals |= {"root": ROOT, "once": secrets.token_hex}
    return templates


def render(request: web.Request, template: str, status: int = 200, **values: object) -> web.Response:
    """`notice` and `problem` go at the top of any page."""
    usual = {
        "csrf": request.get(CSRF),
        "notice": request.get(NOTICE),
        "problem": None,
    }
    page = _templates().get_template(f"{template}.html").render(usual | values)
    return web.Response(text=page, status=status, content_type="text/html")


@web.middleware
async def explain_errors(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except web.HTTPError as error:
        status, message = error.status, _ERRORS.get(error.status, error.text)
    except Refused as refusal:
        status, message = 409, str(refusal)
    except DatabaseUnavailable:
        status, message = 503, "The database cannot be reached. Try again soon, or run remembot doctor."
    except Exception:
        log.exception("The console failed at %s", request.path)
        status, message = 500, "Something went wrong. The bot's log has the details."
    return render(request, "error", status, message=message)
