"""Taking a platform's token."""

from remembot.base.errors import SetupError
from remembot_adapters.app.platforms import SERVICES
from remembot_adapters.setup.configuration import Configuration
from remembot_adapters.setup.dialog import Dialog
from remembot_adapters.shared.findings import Finding
from remembot_adapters.shared.platform import Account, Platform

_REMOVE = "-"


async def take_token(dialog: Dialog, configuration: Configuration, platform: Platform) -> Account | None:
    present = unchecked = bool(getattr(configuration.settings, platform.token))
    dialog.say(
        f"A token is set. Paste another, or type {_REMOVE} to remove it."
        if present
        else SERVICES[platform].directions
    )
    while True:
        token = await dialog.ask(f"Token (hidden; Enter to {'keep it' if present else 'skip'})", hidden=True)
        if token == _REMOVE:
            configuration.change(**{platform.token: ""})
            return None
        if not (token or unchecked):
            dialog.say("The token stays as it was." if present else f"Skipped {platform.title}.", "dim")
            return None
        change = {platform.token: token} if token else {}
        unchecked = unchecked and bool(token)
        try:
            account = await _look_up(dialog, configuration, platform, change)
        except SetupError as error:
            dialog.report(Finding.of(platform.title, error))
            out_of_reach = token and str(error).startswith("Cannot reach")
            if not (out_of_reach and await dialog.confirm("Keep the token unchecked?", default=False)):
                continue
            account = None
        configuration.change(**change)
        return account


async def _look_up(
    dialog: Dialog, configuration: Configuration, platform: Platform, change: dict[str, str]
) -> Account:
    settings = configuration.trying(**change)
    while True:
        with dialog.busy(f"Asking {platform.title}..."):
            account = await SERVICES[platform].look_up(settings)
        dialog.report(account.token)
        for switch in account.switches:
            if switch.status != "ok":
                dialog.report(switch)
        if all(switch.status != "failed" for switch in account.switches):
            return account
        if not await dialog.confirm("Do that now. Check again?"):
            dialog.say("The token is kept, but the bot will not work until that is done.")
            return account
