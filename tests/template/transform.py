"""Prints template.yaml as SAM's transform leaves it in the region given, for cfn-lint.

It needs the Python of the SAM CLI, and makes no request.
"""

import json
import sys
from pathlib import Path
from typing import Any

import boto3
from samtranslator.parser.parser import Parser
from samtranslator.translator.translator import Translator
from samtranslator.yaml_helper import yaml_parse


def as_packaged(template: dict[str, Any]) -> dict[str, Any]:
    for resource in template["Resources"].values():
        properties = resource.get("Properties", {})
        if "CodeUri" in properties:
            properties["CodeUri"] = f"s3://bucket/{properties['CodeUri']}"
        if "Location" in properties:
            properties["Location"] = f"https://bucket.invalid/{properties['Location']}"
    return template


def main(region: str) -> None:
    template = as_packaged(yaml_parse(Path("template.yaml").read_text(encoding="utf-8")))
    boto3.setup_default_session(region_name=region)
    translator = Translator({}, Parser(), boto_session=boto3.DEFAULT_SESSION)
    json.dump(translator.translate(template, {}), sys.stdout, indent=1)


if __name__ == "__main__":
    main(sys.argv[1])
