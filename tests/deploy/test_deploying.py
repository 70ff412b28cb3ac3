"""From the config to a stack, and on through upgrades, rotation and rollback."""

import json
import os
from unittest import mock

from botocore.exceptions import ClientError
from rig import MODEL, QQ, Rig

from deployer.account import Account

RATES = "name: rates\ntools:\n  - name: rate\n    http: {url: 'https://r.example/?k=$RATES_KEY'}\n"
REVIEW = "---\nname: review\ndescription: 收盘后复盘\n---\n先看指数\n"


class Deploying(Rig):
    def test_a_config_is_carried_over_with_its_files_and_variables(self) -> None:
        persona = "沉稳" * 1900
        self.configure(
            f"{MODEL}{QQ}qq_mode: socket\nmcp_server_enabled: yes\nweb_port: 81\n"
            f"allow_unauthenticated: true\npersona: {persona}\nagent_strategy_dir: mine\n"
            "control_chat_ids: [qq:A, qq:B]\nskill_variables: {OWN: own-value}\n"
            "mcp_servers: [{name: desk, url: 'https://d.example/${DESK_KEY}'}]\n"
        )
        self.write(".env", "RATES_KEY=rates-value\nDESK_KEY=desk-value\nOTHER=other-value\n")
        self.write("mine/回踩.yaml", "name: pullback\ninstructions: 看回踩\n")
        self.write("xclaw.data/skills/review/SKILL.md", REVIEW)
        self.write("xclaw.data/skills/review/references/list.md", "清单")
        self.write("xclaw.data/skills/calc.py", "import _sums\n")
        self.write("xclaw.data/skills/_sums.py", "")
        self.write("rates.yaml", RATES)
        self.xclaw("skill", "install", "rates.yaml", cwd=self.home, settings={})

        self.assertIn("nothing was changed", self.deploy("", typed="no\n", fails=True))
        self.assertEqual((self.stored(), self.calls()), ({}, []))
        printed = self.deploy("--alarm-email ops@example.com --budget 20", typed="yes\n")

        stored = self.stored()
        token = stored.pop("web_auth_token")
        variables = {"DESK_KEY": "desk-value", "OWN": "own-value", "RATES_KEY": "rates-value"}
        self.assertEqual(
            {key: json.loads(it) if it[0] in "[{" else it for key, it in stored.items()},
            {
                "llm_provider": "deepseek",
                "api_key": "sk-first-key",
                "qq_app_id": "0102",
                "qq_app_secret": "qq-secret-value",
                "control_chat_ids": ["qq:A", "qq:B"],
                "mcp_servers": [{"name": "desk", "url": "https://d.example/${DESK_KEY}"}],
                "skill_variables": variables,
            },
        )
        self.assertTrue(all(it.encrypted for it in self.folder().read().values()))
        self.assertEqual(printed.count(token), 1)
        self.assertNotRegex(printed + str(self.calls()), "sk-first-key|[a-z]-value")
        self.assertNotIn(token, str(self.calls()))
        stack = self.stack()
        chosen = {"QqEnabled": "true", "McpEnabled": "true", "FeishuEnabled": "false"}
        chosen |= {"AlarmEmail": "ops@example.com", "MonthlyBudget": "20"}
        self.assertEqual({name: stack.parameters[name] for name in chosen}, chosen)
        self.assertIn(f"the callback address:\n  {stack.outputs['QqWebhookUrl']}", printed)
        self.assertNotIn("Feishu", printed)
        self.assertEqual((self.builds(), self.budgets()), (1, [20]))

        # The product, given only a function's folder and the parameters, finds everything.
        functions, again = self.root / "target/lambda", self.root / "again"
        self.assertEqual(os.listdir(functions / "webhook-qq"), ["bootstrap"])
        worker = functions / "worker"
        there = json.loads(self.xclaw("pack", str(again), cwd=worker, settings=stored))
        self.assertEqual(
            [(it["name"], it["error"]) for it in there["skills"]],
            [("calc", None), ("rates", None), ("review", None)],
        )
        self.assertEqual((there["settings"], there["warnings"]), (stored, []))
        self.assertEqual(there["strategies"], ["回踩.yaml"])
        self.assertEqual((again / "persona.md").read_text(encoding="utf-8"), persona)
        self.assertTrue((again / "skills/review/references/list.md").is_file())
        self.assertTrue((again / "skills/_sums.py").is_file())
        self.assertIn(f"export XCLAW_S3_BUCKET={self.name}\n", self.deploy("env"))

    def test_an_upgrade_keeps_choices_and_drops_only_what_the_config_dropped(self) -> None:
        self.configure(f"{MODEL}{QQ}timezone: UTC\npersona: 沉稳\n")
        self.deploy("--yes --arch arm64 --alarm-email ops@example.com --budget 5")
        self.folder().put("bocha_api_key", "stored-by-hand")
        before = self.stored()

        self.configure(MODEL.replace("first", "second") + "model: other\n")
        os.environ["STAND_IN_FAILS"] = "1"
        self.assertIn("back as they were", self.deploy(fails=True))
        self.assertEqual(self.stored(), before)
        del os.environ["STAND_IN_FAILS"]

        printed = self.deploy("--yes --budget 8")
        self.assertEqual(self.budgets(), [8])
        kept = {key: before[key] for key in ("llm_provider", "web_auth_token", "bocha_api_key")}
        self.assertEqual(self.stored(), kept | {"api_key": "sk-second-key", "model": "other"})
        self.assertNotIn(before["web_auth_token"], printed)
        self.assertIn("the stack has 1 and this machine 0", printed)
        self.assertEqual(os.listdir(self.root / "target/lambda/worker"), ["bootstrap"])
        now = self.stack().parameters
        self.assertEqual(
            [now["Architecture"], now["AlarmEmail"], now["QqEnabled"]],
            ["arm64", "ops@example.com", "false"],
        )

        (self.home / "xclaw.config.yaml").unlink()
        self.assertIn("name the file with --config", self.deploy(fails=True))
        self.assertEqual(self.stored()["api_key"], "sk-second-key")
        inside = f"--yes --profile prod --parameter SsmPath=/{self.name}/prod"
        self.assertIn("give this profile another SsmPath", self.deploy(inside, fails=True))

    def test_an_upgrade_that_sam_loses_sight_of_keeps_its_settings_and_the_way_back(self) -> None:
        self.configure(MODEL)
        self.deploy()
        first_code = self.code()

        self.configure(MODEL + QQ)
        os.environ |= {"STAND_IN_VERSION": "2", "STAND_IN_LOSES_TOUCH": "1"}
        self.assertIn("the new settings stay", self.deploy(fails=True))
        self.assertEqual(self.stack().parameters["QqEnabled"], "true")
        self.assertEqual(self.stored()["qq_app_secret"], "qq-secret-value")

        del os.environ["STAND_IN_LOSES_TOUCH"]
        self.deploy()
        self.deploy("rollback --yes")
        self.assertEqual(self.code(), first_code)

    def test_settings_from_a_dot_env_outlive_a_run_without_it(self) -> None:
        self.write(".env", "XCLAW_LLM_PROVIDER=deepseek\nXCLAW_API_KEY=sk-first-key\n")
        self.deploy()
        (self.home / ".env").unlink()
        self.assertIn("would all be removed", self.deploy(fails=True))
        self.assertEqual(self.stored()["api_key"], "sk-first-key")

    def test_a_region_that_is_not_enabled_is_explained(self) -> None:
        refusal = ClientError({"Error": {"Code": "InvalidClientTokenId"}}, "GetCallerIdentity")
        with mock.patch.object(Account, "describe", side_effect=refusal):
            self.assertIn("has not enabled", self.deploy(fails=True))

    def test_keys_are_rotated_and_code_is_rolled_back_with_no_build(self) -> None:
        self.configure(MODEL)
        self.deploy()
        first_code, first_token = self.code(), self.stored()["web_auth_token"]
        self.assertIn("no earlier release", self.deploy("rollback --yes", fails=True))
        os.environ["STAND_IN_VERSION"] = "2"
        self.deploy("--yes --arch arm64")
        second_code, revision = self.code(), self.stack().parameters["SettingsRevision"]
        self.deploy("--yes --skip-build")
        self.assertEqual(self.stack().parameters["SettingsRevision"], revision)

        self.configure(MODEL.replace("first", "second"))
        printed = self.deploy("rotate --token --yes")
        rotated = self.stored()
        self.assertEqual((rotated["api_key"], self.code()), ("sk-second-key", second_code))
        self.assertNotEqual(rotated["web_auth_token"], first_token)
        self.assertIn(rotated["web_auth_token"], printed)
        self.assertNotEqual(self.stack().parameters["SettingsRevision"], revision)

        self.deploy("rollback --yes")
        self.assertNotEqual(first_code, second_code)
        self.assertEqual((self.code(), self.stored(), self.builds()), (first_code, rotated, 2))
        self.assertEqual(self.stack().parameters["Architecture"], "x86_64")

        key = f"releases/{self.folder().record().previous}.json"
        self.account.client("s3").put_object(Bucket=self.name, Key=key, Body=b"{}")
        self.assertIn("is missing or has changed", self.deploy("rollback --yes", fails=True))
        self.configure(f"{MODEL}web_auth_token: my-own-token\n")
        self.assertIn("change it there", self.deploy("rotate --token --yes", fails=True))
