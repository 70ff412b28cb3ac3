"""What is done, said and refused with no account."""

import json
import re
import shlex

from rig import CHECKOUT, MODEL, XCLAW, Rig

from deployer import build, deploying, outputs, project


class DryRun(Rig):
    def setUp(self) -> None:
        super().setUp()
        heard = self.listen("AWS_ENDPOINT_URL", 400)
        self.addCleanup(self.assertEqual, heard, [])

    def test_a_fresh_clone_is_validated_and_built_and_left_with_no_data_folder(self) -> None:
        printed = self.deploy("--dry-run --arch arm64 --jobs 3")
        self.assertIn("no model is set up", printed)
        self.assertIn('Architecture="arm64"', printed)
        validate, built = self.calls()
        self.assertRegex(validate, "^sam validate .*--lint")
        self.assertRegex(built, "--arm64 .*--jobs 3$")
        self.assertEqual(list(self.home.iterdir()), [])
        self.assertIn("not built for x86_64", self.deploy("--dry-run --skip-build", fails=True))

    def test_xclaw_is_built_where_the_installed_one_is_the_python_program(self) -> None:
        messages = [{"executable": None}, {"executable": XCLAW}, {"reason": "build-finished"}]
        cargo = shlex.join(["printf", "%s\\n", *map(json.dumps, messages)])
        (self.root / "tools/xclaw").unlink()
        for name, script in ("xclaw", "exit 2"), ("cargo", cargo):
            (self.root / "tools" / name).write_text(f"#!/bin/sh\n{script}\n")
            (self.root / "tools" / name).chmod(0o755)
        self.configure(MODEL)
        self.assertIn("api_key, llm_provider", self.deploy("--dry-run --skip-build"))

    def test_what_cannot_work_there_is_named(self) -> None:
        self.configure(
            "llm_provider: anthropic\napi_key: sk-first-key\nvision_provider: ollama\n"
            "bash_enabled: true\nmarket_data_dir: bars\ntimezoen: UTC\n"
            "searxng_base_url: http://user:hidden-word@192.168.1.4:8888\n"
            "qq_enabled: true\nqq_app_id: '1'\nqq_app_secret: qq-secret-value\nqq_mode: socket\n"
            "mcp_servers: [{name: desk, command: desk}]\n"
            "wecom_enabled: true\nwecom_corp_id: ww1\nwecom_agent_id: 1\nwecom_secret: s\n"
            f"wecom_token: t\nwecom_encoding_aes_key: {'A' * 43}\n"
        )
        self.write("xclaw.data/skills/calc.py", "from xclaw.skills import Skill\n")
        self.write("xclaw.data/skills/broken.yaml", "name: broken\n")
        printed = self.deploy("--dry-run --skip-build --profile china")
        for warning in (
            "Anthropic refuses requests from cn-northwest-1",
            "ICP filing",
            "`vision_provider` is at localhost",
            "`bash_enabled` works only on your own machine",
            "`market_data_dir` works only on your own machine",
            "did you mean `timezone`",
            "`searxng_base_url` has an address on a private network, 192.168.1.4",
            "`qq_mode` is socket",
            "`mcp_servers` has a `command`",
            "WeCom takes calls only from listed addresses",
            "`calc` needs Python",
            "`calc` has code",
            "`broken` is left out",
            "alarms reach nobody",
        ):
            self.assertIn(warning, printed)
        self.assertNotRegex(printed, "sk-first-key|hidden-word|qq-secret-value")
        self.assertIn("Anthropic refuses", self.deploy("--dry-run --skip-build"))
        self.assertNotRegex(self.deploy("--dry-run --skip-build --region us-east-1"), "refuses|ICP")

    def test_a_sound_config_gets_no_warning(self) -> None:
        self.configure((CHECKOUT / "xclaw.config.example.yaml").read_text(encoding="utf-8"))
        self.write(".env", "XCLAW_API_KEY=sk-first-key\n")
        line = "--dry-run --skip-build --region ap-east-1 --alarm-email a@example.com"
        self.assertNotIn("warning", self.deploy(line))

    def test_a_mistake_is_refused_before_the_build(self) -> None:
        socket = "feishu_enabled: true\nfeishu_app_id: a\nfeishu_app_secret: b\nfeishu_mode: socket"
        for config, flags, cause in (
            ("max_tokens: many", "", "bad value for `max_tokens`"),
            (socket, "", "no function would start"),
            (f"skill_variables: {{A: {'长' * 2800}}}", "", "an SSM parameter holds 8192"),
            ("", "--config missing.yaml", "missing.yaml does not exist"),
            ("", "--profile staging", "it has default, dev, prod, china"),
            ("", "--region hongkong", "not the name of a region"),
            ("", "--parameter Colour=red", "no parameter `Colour`"),
            ("", "--parameter PushConcurrency=1", "must be at least 2"),
            ("", "--parameter PythonRuntime=3", "must be one of"),
            ("", "--parameter QqEnabled=true", "set `qq_enabled` there"),
            ("", "--parameter DomainName=x.example.com", "needs the parameter CertificateArn"),
            ("", "--alarm-email ops", "must be one e-mail address"),
            ("", "--budget lots", "must be a number"),
            ("", "--budget 20", "add --alarm-email"),
        ):
            with self.subTest(cause):
                self.configure(MODEL + config)
                self.assertIn(cause, self.deploy(f"--dry-run {flags}", fails=True))
        self.assertEqual(self.calls(), [])

    def test_compilers_are_limited_by_memory_and_by_cores(self) -> None:
        machines = [(2, 8), (8, 8), (16, 8), (64, 4)]
        jobs = [build.default_jobs(gibibytes << 30, cores) for gibibytes, cores in machines]
        self.assertEqual(jobs, [1, 1, 3, 4])

    def test_the_template_has_what_the_script_names_and_the_script_every_url(self) -> None:
        text = project.template().read_text()
        declared = set(re.findall(r"^  (\w+):", text.split("\nOutputs:")[1], re.MULTILINE))
        named = {*outputs.USES, *outputs.VARIABLES.values(), "FailedFiringsUrl"}
        self.assertEqual(named - declared, set())
        self.assertEqual({it for it in declared if it.endswith("Url")} - named, set())
        for variable in outputs.VARIABLES:
            self.assertIn(f"{variable}:", text)
        switches = dict(re.findall(r"XCLAW_(\w+)_ENABLED: !Ref (\w+)", text))
        self.assertEqual({key.lower(): it for key, it in switches.items()}, deploying.SWITCHES)

    def test_no_two_profiles_share_a_stack_or_a_folder_of_settings(self) -> None:
        profiles = [project.profile(name) for name in ("default", "dev", "prod", "china")]
        default = project.declared()["SsmPath"]["Default"]
        paths = {profile.parameters.get("SsmPath", default) for profile in profiles}
        self.assertEqual({len(paths), len({profile.stack for profile in profiles})}, {4})
        self.assertEqual({path.count("/") for path in paths}, {1})
        for profile in profiles:
            project.check(profile.parameters)
