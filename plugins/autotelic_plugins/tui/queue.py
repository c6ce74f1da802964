"""The runs and studies that the terminal UI has been asked to carry out, one at a time."""

import asyncio
import json
import sys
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
    failed: Callable[[Path, str], None]
    ask: Ask
    waiting: dict[Path, dict[str, Any]] = field(factory=dict)
    """The arguments of `resume` for a run, and those of `compare` for a study."""
    current: Path | None = None
    state: str = ""
    doing: str = ""
    """What holds the current one up, such as making test goals."""
    failures: set[Path] = field(factory=set)
    _process: asyncio.subprocess.Process | None = None
    _added: asyncio.Event = field(factory=asyncio.Event)

    def add(self, folder: Path, **arguments: Any) -> None:
        if folder != self.current:
            self.failures.discard(folder)
            self.waiting[folder] = arguments
            self._added.set()

    def state_of(self, folder: Path) -> str | None:
        """None if this queue has nothing to say of it."""
        if folder == self.current:
            return self.state
        return "queued" if folder in self.waiting else "failed" if folder in self.failures else None

    def toggle_pause(self) -> None:
        if self.state in ("running", "replaying", "paused"):
            self.state = "running" if self.state == "paused" else "paused"
            self._send(pause=self.state == "paused")

    def cancel(self, folder: Path) -> bool:
        """Stop it, or take it out of the queue. Says whether it was here."""
        if folder == self.current and self._process and self._process.stdin:
            self.state = "stopping"
            self._process.stdin.close()
            return True
        return self.waiting.pop(folder, None) is not None

    async def serve(self) -> None:
        while True:
            await self._added.wait()
            while self.waiting:
                await self._execute(next(iter(self.waiting)))
            self._added.clear()

    async def close(self) -> None:
        self.waiting.clear()
        if (process := self._process) and self.current:
            self.cancel(self.current)
            try:
                await asyncio.wait_for(process.wait(), 3)
            except TimeoutError:
                process.kill()

    async def _execute(self, folder: Path) -> None:
        self.current, self.state, failure = folder, "running", ""
        words = [
            "-P",
            "-m",
            "autotelic_plugins.tui.worker",
            folder,
            json.dumps(self.waiting.pop(folder)),
            *self.plugins,
        ]
        pipe = asyncio.subprocess.PIPE
        process = self._process = await asyncio.create_subprocess_exec(
            sys.executable, *map(str, words), stdin=pipe, stdout=pipe, stderr=asyncio.subprocess.DEVNULL, limit=2**24
        )
        self.started(folder)
        assert process.stdout
        async for line in process.stdout:
            news = json.loads(line)
            failure, self.doing = news.get("error", failure), news.get("doing", self.doing)
            if "ask" in news and self.state != "stopping":
                before, self.state = self.state, "waiting for you"
                answer = await self.ask(folder, news["ask"])
                if self.state != "stopping":
                    self.state = before
                    self._send(answer=answer)
            elif "replaying" in news and self.state in ("running", "replaying"):
                self.state = "replaying" if news["replaying"] else "running"
        if await process.wait() and self.state != "stopping":
            failure = f"Its process died with status {process.returncode}."
        self._process, self.current, self.state, self.doing = None, None, "", ""
        if failure:
            self.failures.add(folder)
            self.failed(folder, failure)

    def _send(self, **order: object) -> None:
        if self._process and self._process.stdin:
            with suppress(ConnectionError):
                self._process.stdin.write(f"{json.dumps(order)}\n".encode())
