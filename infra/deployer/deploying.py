"""Deploying, upgrading and rotating keys: from the config to a running stack."""

import shlex
from collections.abc import Callable
from dataclasses import dataclass, replace

from . import advice, budget, build, console, outputs, project, releases, settings
from .account import Account, Stack
from .console import Stop, Unfinished, row, say
from .local import Local
from .releases import Release
from .settings import Folder, Record

# The template's parameter for each NAME_enabled of the config.
SWITCHES = {
    "dingtalk": "DingtalkEnabled",
    "feishu": "FeishuEnabled",
    "mcp_server": "McpEnabled",
    "qq": "QqEnabled",
    "wechat_mp": "WechatMpEnabled",
    "wecom": "WecomEnabled",
}


@dataclass(frozen=True)
class Options:
    parameters: dict[str, str]
    skip_build: bool
    jobs: int | None
    granted: bool


def check(account: Account, options: Options) -> None:
    """What can be refused before anything is read or built."""
    chosen = account.profile.parameters | options.parameters
    project.check(chosen)
    for name, parameter in SWITCHES.items():
        if parameter in chosen:
            raise Stop(f"{parameter} follows the config file; set `{name}_enabled` there")
    if not options.skip_build:
        build.check_tools()


def dry_run(account: Account, local: Local, options: Options) -> None:
    parameters = _defaults() | account.profile.parameters | options.parameters
    parameters |= _switches(local, Record())
    say(f"A dry run for the stack {account.profile.stack} in {account.region}, as if it were new")
    row("Settings", local.settings)
    row("Token", [] if settings.TOKEN in local.settings else ["generated, unless SSM has one"])
    _review(account, local, parameters)
    _validate(account)
    if options.skip_build and not build.exists():
        say("Nothing has been built, so no code was checked or packed.")
    else:
        _build(local, parameters, options)
    command = account.sam_command("deploy", *releases.arguments(project.template(), parameters))
    say(f"\nA real run would store the settings in {parameters['SsmPath']}, and then run:")
    say(f"  {shlex.join(command)}")
    say("The dry run is complete. No AWS account was contacted.")


def deploy(account: Account, local: Local, options: Options) -> None:
    stack = account.settled_stack()
    defaults = _defaults()
    earlier = (
        {name: it for name, it in stack.parameters.items() if name in defaults} if stack else {}
    )
    parameters = defaults | earlier | account.profile.parameters | options.parameters
    if earlier and parameters["SsmPath"] != earlier["SsmPath"]:
        raise Stop(f"the stack keeps its settings in {earlier['SsmPath']}, and cannot move them")
    account.check_path_is_free(parameters["SsmPath"])

    say(f"{'Upgrading' if stack else 'Creating'} {account.describe()}")
    update = _Update(account, stack, local, parameters)
    if local.has_persona and (taken := {"persona", "persona_file"} & set(update.change.others)):
        name = f"{update.folder.path}/{min(taken)}"
        raise Stop(f"both your settings and the parameter {name} give a persona; remove one")
    _review(account, local, update.parameters)
    packed = sum(not it["error"] for it in local.skills) + len(local.strategies) + local.has_persona
    if packed < update.record.packed:
        console.warn(
            f"of skills, strategies and a persona, the stack has {update.record.packed} and this "
            f"machine {packed}; those that are not listed above will be gone"
        )
    console.confirm("Build and deploy this?", granted=options.granted)
    _validate(account)
    _build(local, update.parameters, options)

    before = Release(account.template(), stack.parameters) if stack else None
    try:
        update.apply(lambda it: account.sam("deploy", *releases.arguments(project.template(), it)))
    finally:
        # A run that brings no new code must not cost the way back, and nor must one cut short.
        if stack and before and before.template != account.template():
            previous = releases.keep(account, stack, before)
            update.folder.save(replace(update.folder.record(), previous=previous))
    deployed = account.deployed_stack()
    record = replace(update.folder.record(), packed=packed)
    update.folder.save(record)
    outputs.show(deployed)
    update.folder.save(replace(record, budget=budget.settle(account, deployed, record.budget)))
    if (address := parameters["AlarmEmail"]) and address != earlier.get("AlarmEmail"):
        say(f"\nAWS has written to {address}. Alarms arrive once you follow the link in that mail.")


def rotate(account: Account, local: Local, *, renew_token: bool, granted: bool) -> None:
    """Stores the settings and restarts the functions, on the code that they have."""
    stack = account.deployed_stack()
    if "SettingsRevision" not in stack.parameters:
        raise Stop("this stack is too old to be restarted; upgrade it with infra/deploy first")
    say(f"Renewing the settings of {account.describe()}")
    update = _Update(account, stack, local, stack.parameters, renew_token=renew_token)
    for warning in advice.warnings(local, account.region, _defaults() | update.parameters):
        console.warn(warning)
    console.confirm("Store these and restart the functions?", granted=granted)
    template = account.template()
    update.apply(lambda it: releases.redeploy(account, Release(template, it)))
    outputs.show(account.deployed_stack())
    say("\nThe functions have the settings. Revoke any key that you replaced.")


class _Update:
    """A change of the settings in SSM, with the change of the stack that makes it count."""

    def __init__(
        self,
        account: Account,
        stack: Stack | None,
        local: Local,
        parameters: dict[str, str],
        *,
        renew_token: bool = False,
    ) -> None:
        self.account, self.local = account, local
        self.folder = Folder(account, parameters["SsmPath"])
        self.record = self.folder.record()
        if self.record.had_file and not local.has_file:
            raise Stop(
                "the stack was deployed from a config file, and there is none here, so its "
                "settings would be removed; name the file with --config"
            )
        if self.record.keys and not (local.has_file or local.settings):
            raise Stop(
                "the stack's settings came from variables or .env, and there are none here, so "
                "they would all be removed; run this in the folder that has them"
            )
        self.parameters = parameters | _switches(local, self.record)
        self.change = self.folder.plan(local.settings, self.record, renew_token=renew_token)
        was = stack.parameters if stack else {}
        self.old_revision = was.get("SettingsRevision")
        self.closing = [
            name
            for name, parameter in SWITCHES.items()
            if was.get(parameter) == "true" and self.parameters[parameter] == "false"
        ]
        row("Store", self.change.writes)
        row("Remove", self.change.removals)
        row("Leave in SSM", self.change.others)
        row("Turn off", self.closing)

    def apply(self, update_stack: Callable[[dict[str, str]], None]) -> None:
        record, local = self.record, self.local
        keys, switches = sorted(local.settings), sorted(local.switches)
        # Noted first, so that a run which is cut short leaves nothing that passes for hand-made.
        noted = replace(record, keys=sorted({*record.keys, *keys}))
        self.folder.save(replace(noted, switches=sorted({*record.switches, *switches})))
        try:
            with self.folder.changed(
                self.change, tuple(f"{it}_" for it in self.closing)
            ) as revision:
                self._change_stack(update_stack, revision)
        except (KeyboardInterrupt, Unfinished):
            if self.change.new_token:
                again = self.account.hint("rotate --token")
                say(f"\nA new token may have been stored. `{again}` prints one.")
            raise
        except Stop:
            self.folder.save(record)
            raise
        if token := self.change.new_token:
            say(f"\nThe administrator's token, which is shown only this once:\n  {token}")
        self.folder.save(replace(record, keys=keys, switches=switches, had_file=local.has_file))

    def _change_stack(self, update_stack: Callable[[dict[str, str]], None], revision: str) -> None:
        try:
            update_stack(self.parameters | {"SettingsRevision": revision})
        except Stop:
            # SAM also fails when it only loses its connection.
            stack = self.account.stack()
            if (
                stack
                and stack.parameters.get("SettingsRevision") == revision != self.old_revision
                and not any(word in stack.status for word in ("ROLLBACK", "FAILED", "DELETE"))
            ):
                raise Unfinished(
                    f"SAM failed, but the stack has taken the change ({stack.status}), so the new "
                    "settings stay; run this again once CloudFormation has finished"
                ) from None
            raise


def _defaults() -> dict[str, str]:
    return {name: rule.get("Default", "") for name, rule in project.declared().items()}


def _switches(local: Local, record: Record) -> dict[str, str]:
    """One that the config has never named stays as it is in the stack."""
    switches = dict.fromkeys(record.switches, False) | local.switches
    return {SWITCHES[name]: "true" if on else "false" for name, on in switches.items()}


def _review(account: Account, local: Local, parameters: dict[str, str]) -> None:
    defaults = _defaults()
    chosen = {name: it for name, it in parameters.items() if it != defaults[name]}
    chosen.pop("SettingsRevision", None)
    row("Skills", (skill["name"] for skill in local.skills if not skill["error"]))
    row("Strategies", local.strategies)
    row("Persona", ["yours"] if local.has_persona else [])
    row("Parameters", (f"{name}={value}" for name, value in chosen.items()))
    if float(parameters["MonthlyBudget"]) and not parameters["AlarmEmail"]:
        raise Stop("a budget needs an address to write to; add --alarm-email")
    if parameters["DomainName"] and not parameters["CertificateArn"] + parameters["HostedZoneId"]:
        raise Stop("DomainName needs the parameter CertificateArn, or HostedZoneId to get one")
    for warning in advice.warnings(local, account.region, parameters):
        console.warn(warning)


def _validate(account: Account) -> None:
    account.sam("validate", "--lint", "--template-file", str(project.template()))


def _build(local: Local, parameters: dict[str, str], options: Options) -> None:
    if not options.skip_build:
        build.functions(parameters["Architecture"], options.jobs)
    build.check(parameters["Architecture"])
    build.pack(local.files)
