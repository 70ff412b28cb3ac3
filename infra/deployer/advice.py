"""What works on this machine, and cannot or may not work in the stack."""

import ipaddress
import json
import re
from collections.abc import Iterator

from .local import Local
from .settings import STANDARD_BYTES

REFUSING_CHINA = {"api.anthropic.com": "Anthropic", "api.openai.com": "OpenAI"}
HONG_KONG = "ap-east-1"
URL_HOST = re.compile(r"://(?:[^/@\s\"]*@)?(\[[0-9a-fA-F:]+\]|[^/:?#\s\"]+)")


def warnings(local: Local, region: str, parameters: dict[str, str]) -> list[str]:
    return [
        *local.warnings,
        *_of_the_model(local, region),
        *_of_the_region(region),
        *_of_the_settings(local),
        *_of_the_skills(local, parameters),
        *_of_the_stack(local, parameters),
    ]


def _of_the_model(local: Local, region: str) -> Iterator[str]:
    if not local.has_model:
        yield "no model is set up here, so chat fails unless SSM has one; run `xclaw setup` first"
    for key, host in local.model_hosts.items():
        refused = region == HONG_KONG or region.startswith("cn-")
        if host in REFUSING_CHINA and refused and local.has_model:
            yield (
                f"{REFUSING_CHINA[host]} refuses requests from {region}; "
                f"set `{key}` to deepseek or qwen, or choose a region that it serves"
            )
        elif _is_private(host):
            yield f"the model of `{key}` is at {host}, which Lambda cannot reach"


def _of_the_region(region: str) -> Iterator[str]:
    if region.startswith("cn-"):
        yield (
            f"in {region}, API Gateway serves only accounts with an ICP filing (ICP 备案); "
            "without one, the API and every webhook are refused"
        )
        yield f"{region} has no Function URLs, so a streamed reply arrives all at once"


def _of_the_settings(local: Local) -> Iterator[str]:
    for key in local.local_only:
        yield f"`{key}` works only on your own machine, and is left out"
    for platform in local.sockets:
        yield (
            f"`{platform}_mode` is socket, which Lambda cannot hold open; it is deployed as a "
            "webhook, so switch the platform's console to that"
        )
    if not local.serves_api:
        yield "`web_enabled` is false, so the API and the page will not be served"
    models = {"base_url", "fallback_base_url", "vision_base_url"}
    for key, value in local.settings.items():
        if key not in models:
            for host in sorted(set(filter(_is_private, URL_HOST.findall(value)))):
                yield f"`{key}` has an address on a private network{_at(key, host)}"
        if len(value.encode()) > STANDARD_BYTES:
            yield f"`{key}` is over 4 KB, so it takes an advanced parameter, which has a price"
    if _runs_programs(local.settings.get("mcp_servers", "[]")):
        yield "`mcp_servers` has a `command`, and Lambda has no such program; use a `url`"


def _of_the_skills(local: Local, parameters: dict[str, str]) -> Iterator[str]:
    for skill in local.skills:
        name = f"the skill `{skill['name']}`"
        if skill["error"]:
            yield f"{name} is left out: {skill['error']}"
            continue
        yield from (f"{name}: {why}" for why in skill["warnings"] if "variable" in why)
        if any(map(_is_private, skill["hosts"])):
            yield f"{name} calls a private address, which Lambda cannot reach"
        if skill["scripts"] and not local.code_enabled:
            yield f"{name} has code, which runs on Lambda only with `skill_code_enabled: true`"
        has_python = any(script.endswith(".py") for script in skill["scripts"])
        if has_python and parameters["PythonRuntime"] == "none":
            yield f"{name} needs Python; add --parameter PythonRuntime=python3.13"


def _of_the_stack(local: Local, parameters: dict[str, str]) -> Iterator[str]:
    if not parameters["AlarmEmail"]:
        yield "alarms reach nobody; add --alarm-email"
    is_fixed = parameters["FixedOutboundAddress"] == "true" or "outbound_proxy" in local.settings
    calls_wechat = parameters["WechatMpEnabled"] == "true" and (
        "wechat_mp_app_secret" in local.settings
    )
    for platform, listed in (
        ("WeCom", parameters["WecomEnabled"] == "true"),
        ("WeChat", calls_wechat),
    ):
        if listed and not is_fixed:
            yield (
                f"{platform} takes calls only from listed addresses, and Lambda's change; set "
                "`outbound_proxy`, or add --parameter FixedOutboundAddress=true, which has a price"
            )


def _at(key: str, host: str) -> str:
    """A variable is secret in every part."""
    return "" if key == "skill_variables" else f", {host}, which Lambda cannot reach"


def _is_private(host: str) -> bool:
    try:
        return not ipaddress.ip_address(host.strip("[]")).is_global
    except ValueError:
        name = host.lower().split(":")[0]
        if name != host.lower():
            return _is_private(name)
        return name == "localhost" or name.endswith((".localhost", ".local", ".internal", ".lan"))


def _runs_programs(servers: str) -> bool:
    try:
        listed = json.loads(servers)
    except ValueError:
        return False
    entries = listed.values() if isinstance(listed, dict) else listed
    return any(isinstance(entry, dict) and entry.get("command") for entry in entries)
