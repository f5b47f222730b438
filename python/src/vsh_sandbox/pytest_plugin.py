"""The fixture `vsh`, for tests that give the same bytes on every run."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack
from typing import Any

import pytest

from ._shell import Shell


@pytest.fixture
def vsh() -> Iterator[Callable[..., Shell]]:
    """Makes deterministic shells, which are closed when the test ends: `vsh({"a.txt": "text"}, seed=2)`."""
    with ExitStack() as shells:

        def make(files: Mapping[str, str | bytes] | None = None, **options: Any) -> Shell:
            options.setdefault("deterministic", True)
            return shells.enter_context(Shell(files=files or {}, **options))

        yield make
