"""nvidia-agent inside a lab."""

import json
import os
from collections.abc import Mapping
from typing import Any

from .paths import LAB_SOURCE
from .running import Lab


class NvidiaAgent:
    """As a context manager it is stopped on the way out."""

    def __init__(self, lab: Lab) -> None:
        self._lab = lab
        self._file = lab.scratch / "nvidia-agent.json"
        self._changes = 0
        self.set({})
        self._process = lab.start(LAB_SOURCE / "nvidia-agent", self._file)
        self._process.wait_for_output("ready")

    def set(self, nodes: Mapping[str, Mapping[str, Any]]) -> None:
        """By GUID, how nodes differ from the agent's healthy one."""
        draft = self._file.with_suffix(".new")
        draft.write_text(json.dumps(nodes))
        self._changes += 1
        os.utime(draft, (self._changes, self._changes))  # the agent goes by this, and two changes may share a tick
        draft.rename(self._file)

    def harm(self) -> str:
        """A line for each request so far that could have changed a real device."""
        return (self._lab.state / "agent-harm.log").read_text()

    def __enter__(self) -> "NvidiaAgent":
        return self

    def __exit__(self, *details: object) -> None:
        self._process.__exit__(*details)
