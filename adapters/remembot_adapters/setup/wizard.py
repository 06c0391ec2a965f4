"""The questions of `remembot setup`, in order. The answers are written once, after the last."""

from collections.abc import Sequence

import psycopg

from remembot.base.errors import SetupError
from remembot.base.settings import Settings
from remembot.db.migrate import migrate
from remembot.db.pool import connect
from remembot_adapters.app.owner_code import owner_code
from remembot_adapters.app.platforms import SERVICES, VARIABLES
from remembot_adapters.setup import envfile
from remembot_adapters.setup.backup_step import choose_backups
from remembot_adapters.setup.checks.embedder import check_embedder
from remembot_adapters.setup.checks.storage import database_url
from remembot_adapters.setup.configuration import QUIET, Configuration, default_of, is_secret, log_discreetly
from remembot_adapters.setup.dialog import Dialog
from remembot_adapters.setup.envfile import ENV_FILE
from remembot_adapters.setup.model_step import choose_model
from remembot_adapters.setup.platform_step import take_token
from remembot_adapters.setup.speech_step import choose_speech
from remembot_adapters.shared.findings import Finding
from remembot_adapters.shared.platform import Account


async def run_wizard(dialog: Dialog) -> Settings:
    envfile.require_writable(ENV_FILE)
    steps = 4 + len(SERVICES)
    dialog.heading("Remembot set-up")
    dialog.say("Enter takes the suggestion in [brackets]. Ctrl-C leaves without saving.")
    await _mend_file(dialog)
    configuration = Configuration.read()
    log_discreetly(configuration.settings, QUIET)
    await _mend_values(dialog, configuration)
    try:
        dialog.heading(f"1 of {steps}: Model")
        await choose_model(dialog, configuration)
        dialog.heading(f"2 of {steps}: Languages")
        await _choose_embedder(dialog, configuration)
        dialog.heading(f"3 of {steps}: Voice")
        await choose_speech(dialog, configuration)
        accounts = []
        for number, platform in enumerate(SERVICES, 4):
            dialog.heading(f"{number} of {steps}: {platform.title}")
            if account := await take_token(dialog, configuration, platform):
                accounts.append(account)
        dialog.heading(f"{steps} of {steps}: Backups")
        await choose_backups(dialog, configuration)
    except BaseException:
        dialog.say("Stopped. Your answers were not saved.")
        raise
    envfile.update(ENV_FILE, configuration.to_write())
    dialog.heading("Saved")
    dialog.say(f"The settings are in {ENV_FILE.absolute()}, which only you can read.")
    for name in configuration.overridden():
        summary = f"{name} is also set in the environment, which wins over the file."
        fix = f"Run `unset {name}`, and remove it from wherever it is exported."
        dialog.report(Finding("settings", "warning", summary, fix))
    await _show_links(dialog, configuration.settings, accounts)
    return configuration.settings


async def _mend_file(dialog: Dialog) -> None:
    notepads = ENV_FILE.with_name(f"{ENV_FILE.name}.txt")
    if notepads.is_file() and not ENV_FILE.exists():
        dialog.say(f"There is a {notepads} here, as Notepad names it. Remembot reads only {ENV_FILE}.")
        if await dialog.confirm("Rename it, and start from what it holds?"):
            notepads.rename(ENV_FILE)
    try:
        Configuration.read()
    except SetupError as error:
        if not envfile.has_stray_lines(ENV_FILE):
            raise
        dialog.say(str(error))
        if not await dialog.confirm("Turn such lines into comments now?"):
            raise
        envfile.comment_out_stray_lines(ENV_FILE)


async def _mend_values(dialog: Dialog, configuration: Configuration) -> None:
    for remark in configuration.remarks:
        dialog.report(Finding.of("settings", remark, "warning"))
    for name, fault in configuration.faults.items():
        question = f"{VARIABLES[name]} ({'hidden; ' if is_secret(name) else ''}Enter to remove it)"
        while True:
            dialog.report(Finding.of("settings", fault))
            try:
                configuration.change(**{name: await dialog.ask(question, hidden=is_secret(name))})
            except SetupError as error:
                fault = str(error)
            else:
                break


async def _choose_embedder(dialog: Dialog, configuration: Configuration) -> None:
    present, usual = configuration.settings.embedder, default_of("embedder")
    options = {usual: "English only", "multilingual": "Other languages, or a mix (a 220 MB download)"}
    options.setdefault(present, "Keep the embedder that REMEMBOT_EMBEDDER names")
    dialog.say(
        "Which languages do people write in? This picks the embedder: the small model on this machine "
        "that finds things by their meaning."
    )
    choice = list(options)[await dialog.choose(list(options.values()), list(options).index(present))]
    change = {} if choice == present else {"embedder": "" if choice == usual else choice}
    with dialog.busy("Loading the embedder. The first time, it is downloaded..."):
        finding, _ = await check_embedder(configuration.trying(**change))
    dialog.report(finding)
    if finding.status == "ok" or choice == usual:
        configuration.change(**change)
    elif change:
        kept = "the English embedder" if present == usual else "the present embedder"
        dialog.say(
            f"Keeping {kept} for now. Search by exact words works in every language. "
            "Run `remembot setup` later to try again."
        )


async def _show_links(dialog: Dialog, settings: Settings, accounts: Sequence[Account]) -> None:
    if not accounts:
        return
    for account in accounts:
        if account.invitation:
            dialog.say(f"\n{account.invitation}")
    try:
        code = await _claim_code(settings)  # with no spinner, since a first download has its own bar
    except (SetupError, psycopg.Error) as error:
        cause = error if isinstance(error, SetupError) else "The database failed. Run `remembot doctor`."
        dialog.report(Finding.of("database", cause))
        dialog.say("Once that is mended, the bot prints the code that makes you its owner as it starts.")
        return
    if not code:
        dialog.say("\nThe bot already has an owner.")
        return
    dialog.heading("Become the bot's owner")
    dialog.say(
        "The owner decides who else may use it. Do this once the bot is running, and keep the code "
        "to yourself: it works once, for whoever sends it first. Until then the bot prints it "
        "again at each start."
    )
    for account in accounts:
        dialog.say(f"\n{account.claiming.replace('{code}', code)}")


async def _claim_code(settings: Settings) -> str | None:
    async with database_url(settings) as url:
        await migrate(url)
        async with await connect(url) as conn:
            return await owner_code(conn, settings)
