"""The folder of parameters in SSM, and bringing it into line with the config."""

import contextlib
import hashlib
import json
import secrets
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field

from . import console
from .account import Account
from .console import Stop, Unfinished

STANDARD_BYTES = 4096
ADVANCED_BYTES = 8192
TOKEN = "web_auth_token"
# In a folder of its own, which the functions pass over.
RECORD = "deploy/record"


@dataclass
class Record:
    """What earlier runs did, kept in the account so that any checkout can go on from there."""

    # The settings and switches that came from the config, and so go when it drops them.
    keys: list[str] = field(default_factory=list)
    switches: list[str] = field(default_factory=list)
    had_file: bool = False
    # How many skills, strategies and personas went with the code.
    packed: int = 0
    # The digest of the release to roll back to.
    previous: str | None = None
    # The amount and address of a budget that was made outside the stack.
    budget: str | None = None
    # What teardowns have left.
    tables: list[str] = field(default_factory=list)
    buckets: list[str] = field(default_factory=list)


@dataclass(frozen=True, repr=False)
class Parameter:
    value: str
    encrypted: bool
    stamp: str


@dataclass(frozen=True, repr=False)
class Change:
    writes: dict[str, str]
    removals: list[str]
    # Stored by hand, and left as they are.
    others: list[str]
    new_token: str | None


def check_sizes(settings: dict[str, str]) -> None:
    for key, value in settings.items():
        if (size := len(value.encode())) > ADVANCED_BYTES:
            raise Stop(f"`{key}` has {size} bytes, and an SSM parameter holds {ADVANCED_BYTES}")


class Folder:
    def __init__(self, account: Account, path: str) -> None:
        self.account = account
        self.path = path
        self.ssm = account.client("ssm")

    def read(self) -> dict[str, Parameter]:
        found = self.account.listed(
            "ssm", "get_parameters_by_path", "Parameters", Path=self.path, WithDecryption=True
        )
        return {
            it["Name"].rsplit("/", 1)[1]: Parameter(
                it["Value"],
                it["Type"] == "SecureString",
                f"{it['Version']} {it['LastModifiedDate'].timestamp()}",
            )
            for it in found
        }

    def record(self) -> Record:
        try:
            stored = self.ssm.get_parameter(Name=f"{self.path}/{RECORD}", WithDecryption=True)
        except self.ssm.exceptions.ParameterNotFound:
            return Record()
        fields = json.loads(stored["Parameter"]["Value"])
        return Record(**{name: fields[name] for name in fields.keys() & asdict(Record()).keys()})

    def save(self, record: Record) -> None:
        self.put(RECORD, json.dumps(asdict(record), separators=(",", ":")))

    def put(self, key: str, value: str) -> None:
        """Everything is encrypted: a key can hide in a URL or a mapping."""
        self.ssm.put_parameter(
            Name=f"{self.path}/{key}",
            Value=value,
            Type="SecureString",
            Overwrite=True,
            Tier="Intelligent-Tiering",
        )

    def delete(self, keys: list[str]) -> None:
        for start in range(0, len(keys), 10):
            names = [f"{self.path}/{key}" for key in keys[start : start + 10]]
            self.ssm.delete_parameters(Names=names)

    def plan(self, wanted: dict[str, str], record: Record, *, renew_token: bool) -> Change:
        stored = self.read()
        if renew_token and TOKEN in wanted:
            raise Stop(f"your settings give `{TOKEN}`; change it there, and leave out --token")
        needs_token = renew_token or TOKEN not in wanted.keys() | stored.keys()
        new_token = secrets.token_urlsafe(32) if needs_token else None
        writes = {
            key: value
            for key, value in wanted.items()
            if key not in stored or stored[key].value != value or not stored[key].encrypted
        }
        unnamed = sorted(stored.keys() - wanted.keys() - {TOKEN})
        return Change(
            writes=writes | ({TOKEN: new_token} if new_token else {}),
            removals=[key for key in unnamed if key in record.keys],
            others=[key for key in unnamed if key not in record.keys],
            new_token=new_token,
        )

    @contextlib.contextmanager
    def changed(self, change: Change, still_needed: tuple[str, ...]) -> Iterator[str]:
        """Makes the change and yields a revision for it. A failure of the body undoes it.

        No function starts while a platform is on without its secrets, so the keys that begin with
        one of `still_needed` go only after the body has turned their platform off.
        """
        before = self.read()
        late = [key for key in change.removals if key.startswith(still_needed)]
        early = [key for key in change.removals if key not in late]
        try:
            for key, value in change.writes.items():
                if key in before and not before[key].encrypted:
                    # SSM may refuse to change a parameter's type.
                    self.delete([key])
                self.put(key, value)
            self.delete(early)
            stamps = sorted((key, it.stamp) for key, it in self.read().items() if key not in late)
            yield hashlib.sha256(json.dumps(stamps).encode()).hexdigest()[:16]
        except Unfinished:
            raise
        except Exception:
            # Not on Ctrl-C, after which CloudFormation goes on and needs the new settings.
            self._restore([*change.writes, *early], before)
            raise
        self.delete(late)

    def _restore(self, keys: list[str], before: dict[str, Parameter]) -> None:
        self.delete([key for key in keys if key not in before])
        for key in before.keys() & keys:
            self.put(key, before[key].value)
        if keys:
            console.say("The settings in SSM are back as they were.")
