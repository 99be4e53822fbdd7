"""The manual's recipe against Qdrant. Hashed words stand in for the model, which is a download."""

import contextlib
import re
import sys
import zlib
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import sitecomb

RECIPES = Path(__file__).parents[2] / "docs/recipes.md"


class HashedWords:
    def __init__(self):
        self.embedded = []

    def embed(self, text):
        self.embedded.append(text)
        words = [zlib.crc32(word.encode()) % 384 for word in re.findall(r"\w+", text.lower())]
        yield np.bincount(words, minlength=384).astype("float32")


@pytest.mark.slow
def test_the_recipe_keeps_qdrant_in_step(site, monkeypatch, capsys):
    from qdrant_client import QdrantClient

    recipe = re.search(r"```py\n(.*?)```", RECIPES.read_text(), re.DOTALL)[1]

    def night(**sections):
        body = "".join(f"<h2 id={name}>{name}</h2><p>{text}" for name, text in sections.items())
        site.sitemap(["/tea"])
        site.serve("/tea", body)
        model = HashedWords()
        monkeypatch.setitem(
            sys.modules, "fastembed", SimpleNamespace(TextEmbedding=lambda _: model)
        )
        exec(recipe.replace("https://example.com", site.url), {})
        return len(model.embedded[:-1]), capsys.readouterr().out.strip()

    water = "The water for green tea should not be too hot."
    assert night(brew=water, keep="In a tin.", buy="In spring.") == (3, f"{site.url}/tea#brew")
    assert night(heat=water, keep="In a tin.") == (1, f"{site.url}/tea#heat")
    with contextlib.closing(QdrantClient(path="index")) as index:
        held = {point.payload["id"] for point in index.scroll("site")[0]}
    assert held == {chunk.id for chunk in sitecomb.chunks("site.db", max_chars=1000)}
