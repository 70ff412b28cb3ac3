"""The command line."""

import argparse
import os
import re
import sys
import tempfile
from pathlib import Path

from botocore.exceptions import BotoCoreError, ClientError, NoCredentialsError

from . import console, deploying, local, outputs, project, releases, settings
from .account import Account, region_of
from .advice import HONG_KONG
from .console import Stop
from .replay import replay
from .teardown import teardown

COMMANDS = {
    "deploy": "Create or upgrade the stack. This is the default",
    "rotate": "Store changed settings and keys, and restart the functions, with no build",
    "rollback": "Put the previous release back, with no build",
    "replay": "Give dead letters and failed firings another try",
    "urls": "Print the addresses again",
    "env": "Print the variables that point xclaw at the stack's data",
    "teardown": "Remove the stack and its schedules, and keep the data",
}
# The flags that stand for template parameters.
SHORTHANDS = {"arch": "Architecture", "alarm_email": "AlarmEmail", "budget": "MonthlyBudget"}
UNKNOWN_KEYS = (
    f"Good keys get this answer too from a region that the account has not enabled. {HONG_KONG} "
    "is off until you enable it in the console, under Account, AWS Regions. The China regions "
    "take keys of their own."
)


def main(arguments: list[str] | None = None) -> int:
    try:
        _run(_parse(sys.argv[1:] if arguments is None else arguments))
    except NoCredentialsError:
        why = "there are no AWS credentials; set AWS_PROFILE or the keys, or try --dry-run"
    except ClientError as error:
        why = str(error)
        if error.response.get("Error", {}).get("Code") == "InvalidClientTokenId":
            why += f"\n{UNKNOWN_KEYS}"
    except (Stop, BotoCoreError, OSError) as error:
        why = str(error)
    except KeyboardInterrupt:
        why = "interrupted; a change of the stack that has begun goes on, and a rerun is safe"
    else:
        return 0
    print(f"infra/deploy: {why}", file=sys.stderr)
    return 1


def _parse(arguments: list[str]) -> argparse.Namespace:
    others = "\n".join(f"  {name:<10}{about}" for name, about in COMMANDS.items())
    is_named = bool(arguments) and not arguments[0].startswith("-")
    command, rest = (arguments[0], arguments[1:]) if is_named else ("deploy", arguments)
    if command not in COMMANDS:
        raise Stop(f"there is no command `{command}`; there are:\n{others}")
    parser = argparse.ArgumentParser(
        prog=f"infra/deploy {command}" if is_named else "infra/deploy [COMMAND]",
        description=f"{COMMANDS[command]}. See docs/deployment.md.",
        epilog=f"commands, which come first and have a --help each:\n{others}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.set_defaults(command=command, dry_run=False)
    add = parser.add_argument
    add("--profile", default="default", help="of samconfig.toml: default, dev, prod or china")
    add("--region", help="default: the profile's, or else AWS_REGION")
    if command not in ("urls", "env"):
        add("-y", "--yes", action="store_true", help="do not ask first")
    if command in ("deploy", "rotate"):
        config = os.environ.get("XCLAW_CONFIG") or None
        add(
            "--config", type=Path, default=config, metavar="FILE", help="default: xclaw.config.yaml"
        )
        add("--xclaw", metavar="FILE", help="the binary that reads it; default: installed or built")
    if command == "deploy":
        add("--dry-run", action="store_true", help="do everything that needs no account")
        add("--alarm-email", metavar="ADDRESS", help="who hears of alarms and of the budget")
        add("--budget", metavar="AMOUNT", help="a month's spending that is reported; 0 for none")
        add("--arch", choices=["x86_64", "arm64"], help="x86_64 at first")
        add("--parameter", action="append", metavar="NAME=VALUE", help="any other of the template")
        add("--skip-build", action="store_true", help="use the binaries in target/lambda")
        add("--jobs", type=_count, metavar="N", help="compilers at once; default: one for 4 GB")
    if command == "rotate":
        add("--token", action="store_true", help="also replace the generated token")
    if command == "teardown":
        add("--delete-data", action="store_true", help="also the table, bucket and settings")
    return parser.parse_args(rest)


def _count(text: str) -> int:
    if not re.fullmatch("[1-9][0-9]*", text):
        raise argparse.ArgumentTypeError("expected a number from 1 up")
    return int(text)


def _account(given: argparse.Namespace) -> Account:
    profile = project.profile(given.profile)
    region = region_of(profile, given.region)
    if not region and not given.dry_run:
        raise Stop(f"no region is set; add --region, for example {HONG_KONG} for Hong Kong")
    if not region:
        console.warn(f"no region is set, so this dry run takes {HONG_KONG}")
    elif not re.fullmatch(r"[a-z]+(-[a-z]+)+-[0-9]+", region):
        raise Stop(f"`{region}` is not the name of a region, such as {HONG_KONG}")
    return Account(profile, region or HONG_KONG)


def _run(given: argparse.Namespace) -> None:
    account = _account(given)
    if given.command in ("deploy", "rotate", "rollback", "teardown"):
        console.require("sam", "run infra/deploy, which installs it")
    match given.command:
        case "deploy" | "rotate":
            with tempfile.TemporaryDirectory() as scratch:
                _carry_over(account, given, Path(scratch))
        case "rollback":
            releases.roll_back(account, granted=given.yes)
        case "replay":
            replay(account, granted=given.yes)
        case "urls":
            outputs.show(account.deployed_stack())
        case "env":
            outputs.exports(account)
        case "teardown":
            teardown(account, delete_data=given.delete_data, granted=given.yes)


def _carry_over(account: Account, given: argparse.Namespace, scratch: Path) -> None:
    def read() -> local.Local:
        if not given.dry_run:
            # Missing credentials should show before a build, and `xclaw` may need one.
            account.describe()
        here = local.read(given.xclaw, given.config, scratch)
        settings.check_sizes(here.settings)
        return here

    if given.command == "rotate":
        deploying.rotate(account, read(), renew_token=given.token, granted=given.yes)
        return
    flags = {name: getattr(given, flag) for flag, name in SHORTHANDS.items()}
    parameters = project.assignments(given.parameter or [])
    parameters |= {name: value for name, value in flags.items() if value is not None}
    options = deploying.Options(parameters, given.skip_build, given.jobs, given.yes)
    deploying.check(account, options)
    (deploying.dry_run if given.dry_run else deploying.deploy)(account, read(), options)
