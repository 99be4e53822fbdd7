"""What the fuzzers share: a corpus outside the repository, and libFuzzer's settings."""

import sys
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

import atheris


def run(
    name: str,
    check: Callable[[bytes], None],
    seeds: Sequence[bytes],
    words: str,
    max_length: int = 1024,
) -> None:
    """Fuzz for ten minutes. Arguments go to libFuzzer, and a file among them is only replayed."""
    folder = Path(tempfile.gettempdir(), "sitecomb-fuzz", name)
    corpus, dictionary = folder / "corpus", folder / "dictionary"
    corpus.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(seeds):
        (corpus / f"seed-{number}").write_bytes(seed)
    dictionary.write_text("".join(f'"{_escaped(word)}"\n' for word in words.split()))
    settings = [
        "-max_total_time=600",
        f"-max_len={max_length}",
        "-timeout=30",
        "-print_final_stats=1",
    ]
    settings += [f"-dict={dictionary}", f"-artifact_prefix={folder}/", *sys.argv[1:]]
    is_replay = any(not argument.startswith("-") for argument in sys.argv[1:])

    def mutate(data: bytes, room: int, dice: int) -> bytes:
        """The corpus decays into junk, so some mutations start again from a sound seed."""
        start = seeds[dice // 4 % len(seeds)] if dice % 4 == 0 else data
        return atheris.Mutate(start[:room], room)

    arguments = [sys.argv[0], *settings, *([] if is_replay else [str(corpus)])]
    atheris.Setup(arguments, check, custom_mutator=mutate)
    atheris.Fuzz()


def _escaped(word: str) -> str:
    """In a word, `␣` stands for a space, and a surrogate for a byte that is not UTF-8."""
    return "".join(
        f"\\x{byte:02x}" for byte in word.replace("␣", " ").encode(errors="surrogateescape")
    )
