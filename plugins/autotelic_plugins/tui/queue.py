"""The runs that the terminal UI has been asked to carry out, one at a time."""

import asyncio
import json
import sys
from collections import deque
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from attrs import define, field

Ask = Callable[[Path, list[float] | None], Awaitable[Any]]


@define
class RunQueue:
    """Runs are stored before they wait here, so whatever is left at the end can be resumed."""

    plugins: Sequence[Path]
    started: Callable[[Path], None]
    ask: Ask
    waiting: deque[Path] = field(factory=deque)
    current: Path | None = None
    state: str = ""
    failures: dict[Path, str] = field(factory=dict)
    _process: asyncio.subprocess.Process | None = None
    _added: asyncio.Event = field(factory=asyncio.Event)

    def add(self, folder: Path) -> None:
        if folder != self.current and folder not in self.waiting:
            self.failures.pop(folder, None)
            self.waiting.append(folder)
            self._added.set()

    def toggle_pause(self) -> None:
        if self.state in ("running", "replaying", "paused"):
            self.state = "running" if self.state == "paused" else "paused"
            self._send(pause=self.state == "paused")

    def stop(self) -> None:
        if self._process and self._process.stdin:
            self.state = "stopping"
            self._process.stdin.close()

    async def serve(self) -> None:
        while True:
            await self._added.wait()
            while self.waiting:
                await self._execute(self.waiting.popleft())
            self._added.clear()

    async def close(self) -> None:
        self.waiting.clear()
        if process := self._process:
            self.stop()
            try:
                await asyncio.wait_for(process.wait(), 3)
            except TimeoutError:
                process.kill()

    async def _execute(self, folder: Path) -> None:
        pipe, command = asyncio.subprocess.PIPE, ["-P", "-m", "autotelic_plugins.tui.worker", folder, *self.plugins]
        process = await asyncio.create_subprocess_exec(
            sys.executable, *map(str, command), stdin=pipe, stdout=pipe, stderr=asyncio.subprocess.DEVNULL, limit=2**24
        )
        self._process, self.current, self.state = process, folder, "running"
        self.started(folder)
        assert process.stdout
        async for line in process.stdout:
            news = json.loads(line)
            if "error" in news:
                self.failures[folder] = news["error"]
            elif "ask" in news and self.state != "stopping":
                before, self.state = self.state, "waiting for you"
                answer = await self.ask(folder, news["ask"])
                if self.state != "stopping":
                    self.state = before
                    self._send(answer=answer)
            elif self.state in ("running", "replaying"):
                self.state = "replaying" if news["replaying"] else "running"
        if await process.wait() and self.state != "stopping":
            self.failures[folder] = f"The run's process died with status {process.returncode}."
        self._process, self.current, self.state = None, None, ""

    def _send(self, **order: object) -> None:
        if self._process and self._process.stdin:
            with suppress(ConnectionError):
                self._process.stdin.write(f"{json.dumps(order)}\n".encode())
