"""Holds docs/settings.md against the model."""

import json
import re
import tomllib
import typing
from pathlib import Path

import pytest

from sentinel_proxy.settings import Remote, Rule, Settings, Thresholds

PAGE = (Path(__file__).parents[1] / "docs" / "settings.md").read_text(encoding="utf-8")
TABLES = {"General": Settings, "Thresholds": Thresholds, "Remote": Remote, "Rules": Rule}


def shown_default(field):
    if field.is_required():
        return "required"
    return "none" if field.default is None else f"`{json.dumps(field.default)}`"


@pytest.mark.parametrize("heading", TABLES)
def test_every_key_is_listed_with_its_default_and_choices(heading):
    section = PAGE.partition(f"\n## {heading}\n")[2].partition("\n## ")[0]
    rows = {key: rest for key, *rest in re.findall(r"^\| `(\w+)` \| (.+?) \| (.+) \|$", section, re.MULTILINE)}
    fields = {key: field for key, field in TABLES[heading].model_fields.items() if key.title() not in TABLES}
    assert {key: default for key, (default, _) in rows.items()} == {k: shown_default(f) for k, f in fields.items()}
    for key, field in fields.items():
        annotation = getattr(field.annotation, "__value__", field.annotation)
        if typing.get_origin(annotation) is typing.Literal:
            assert all(f"`{choice}`" in rows[key][1] for choice in typing.get_args(annotation)), key


@pytest.mark.parametrize("example", re.findall(r"```toml\n(.*?)```", PAGE, re.DOTALL))
def test_the_examples_are_valid(example):
    assert Settings.model_validate(tomllib.loads(example)) != Settings()
