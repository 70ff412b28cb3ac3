"""A checkout, a working folder and a stack's name for each test, with every address on loopback."""

import contextlib
import io
import json
import os
import secrets
import shlex
import shutil
import subprocess
import sys
import tempfile
import threading
import unittest
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from typing import Any
from unittest import mock

from deployer import cli, project
from deployer.account import Account, Stack
from deployer.settings import Folder

CHECKOUT = project.ROOT
XCLAW = str(Path(os.environ["TEST_XCLAW"]).resolve())
MOTO = os.environ["TEST_MOTO_URL"]
assert MOTO.startswith("http://127.0.0.1:")
REGION = "ap-east-1"
MODEL = "llm_provider: deepseek\napi_key: sk-first-key\n"
QQ = "qq_enabled: true\nqq_app_id: '0102'\nqq_app_secret: qq-secret-value\n"


class Rig(unittest.TestCase):
    maxDiff = None

    def setUp(self) -> None:
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.root, self.home = Path(scratch.name, "checkout"), Path(scratch.name, "我的 文件")
        self.name = f"xclaw-{secrets.token_hex(4)}"
        shutil.copytree(CHECKOUT / "infra", self.root / "infra")
        shutil.copy(CHECKOUT / "template.yaml", self.root)
        profiles = (CHECKOUT / "samconfig.toml").read_text()
        (self.root / "samconfig.toml").write_text(profiles.replace("xclaw-dev", self.name))

        tools = self.root / "tools"
        tools.mkdir()
        for tool in ("sam", "cargo-lambda"):
            command = [sys.executable, str(CHECKOUT / "tests/deploy/stand_ins.py"), tool]
            (tools / tool).write_text(f'#!/bin/sh\nexec {shlex.join(command)} "$@"\n')
            (tools / tool).chmod(0o755)
        (tools / "xclaw").symlink_to(XCLAW)
        variables = {
            "PATH": f"{tools}:{os.environ['PATH']}",
            "HOME": str(self.home),
            "STAND_IN_CALLS": str(self.root / "calls"),
            "AWS_ENDPOINT_URL": MOTO,
            "AWS_REGION": REGION,
            "AWS_ACCESS_KEY_ID": "dummy-for-emulators",
            "AWS_SECRET_ACCESS_KEY": "dummy-for-emulators",
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_CONFIG_FILE": os.devnull,
            "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        }
        patches = contextlib.ExitStack()
        self.addCleanup(patches.close)
        patches.enter_context(mock.patch.dict(os.environ, variables, clear=True))
        patches.enter_context(mock.patch.object(project, "ROOT", self.root))
        self.account = Account(project.profile("dev"), REGION)
        # Each new session would read every service's description again.
        patches.enter_context(mock.patch.object(Account, "_session", self.account._session))
        self.home.mkdir()
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(self.home)

    def write(self, name: str, text: str) -> None:
        (self.home / name).parent.mkdir(parents=True, exist_ok=True)
        (self.home / name).write_text(text, encoding="utf-8")

    def configure(self, text: str) -> None:
        self.write("xclaw.config.yaml", text)

    def deploy(self, line: str = "--yes", *, typed: str = "", fails: bool = False) -> str:
        """Runs infra/deploy, and returns all that it and its programs printed."""
        arguments = shlex.split(line) + ([] if "--profile" in line else ["--profile", "dev"])
        with tempfile.TemporaryFile("a+", encoding="utf-8", buffering=1) as output:
            run = subprocess.run

            def heard(command: list[str], **options: Any) -> object:  # noqa: ANN401
                if "capture_output" not in options:
                    options |= {"stdout": options["stdout"] or output, "stderr": output}
                return run(command, **options)

            with (
                contextlib.redirect_stdout(output),
                contextlib.redirect_stderr(output),
                mock.patch("sys.stdin", io.StringIO(typed)),
                mock.patch("subprocess.run", heard),
            ):
                status = cli.main(arguments)
            output.seek(0)
            printed = output.read()
        self.assertEqual(status, int(fails), printed)
        return printed

    def xclaw(self, *arguments: str, cwd: Path, settings: dict[str, str]) -> str:
        variables = {f"XCLAW_{key.upper()}": value for key, value in settings.items()}
        return subprocess.check_output(
            [XCLAW, *arguments], cwd=cwd, env=os.environ | variables, encoding="utf-8"
        )

    def calls(self) -> list[str]:
        file = self.root / "calls"
        return file.read_text().splitlines() if file.exists() else []

    def builds(self) -> int:
        return sum(call.startswith("cargo-lambda") for call in self.calls())

    def folder(self) -> Folder:
        return Folder(self.account, f"/{self.name}")

    def stored(self) -> dict[str, str]:
        return {key: parameter.value for key, parameter in self.folder().read().items()}

    def stack(self) -> Stack:
        return self.account.deployed_stack()

    def budgets(self) -> list[float]:
        found = self.account.listed(
            "budgets", "describe_budgets", "Budgets", AccountId=self.account.number
        )
        ours = [it for it in found if it["BudgetName"].startswith(self.name)]
        return [float(it["BudgetLimit"]["Amount"]) for it in ours]

    def code(self) -> str:
        return str(json.loads(self.account.template())["Metadata"]["Packaged"]["Code"])

    def listen(self, variable: str, status: int) -> list[tuple[str, bytes]]:
        """Points `variable` at a server that answers with `status`, and returns what it hears."""
        heard: list[tuple[str, bytes]] = []

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self) -> None:
                heard.append((self.path, self.rfile.read(int(self.headers["Content-Length"] or 0))))
                self.send_response(status)
                self.send_header("Content-Length", "0")
                self.end_headers()

            do_GET = do_PUT = do_POST

            def log_message(self, format: str, *arguments: object) -> None:
                pass

        server = HTTPServer(("127.0.0.1", 0), Handler)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        self.addCleanup(server.server_close)
        self.addCleanup(server.shutdown)
        os.environ[variable] = f"http://127.0.0.1:{server.server_port}"
        return heard
