"""A loaded model, and the memory that it holds."""

import ctypes
import mmap
import os
import sys
import time
from pathlib import Path
from typing import Any

import psutil

from maseval_hydra.errors import InputError
from maseval_hydra.models.local.quantise import WEIGHTS
from maseval_hydra.models.local.weights import PROMPT_CACHE, free_memory


def resident() -> int:
    return int(psutil.Process().memory_info().rss)


class Engine:
    """Keep `runner` in no variable: a traceback would then keep a whole model in memory after it is unloaded."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._load()

    def tokens(self, text: str) -> int:
        return len(self.runner.tokenize_text(text, False, None))

    def make_room(self, new_conversation: bool) -> None:
        """On a CPU, mistralrs never evicts a prompt from its cache, and only loading the model again empties it.

        A conversation under way must then be read again, which takes minutes, so it is given more room.
        """
        if resident() - self.loaded > (PROMPT_CACHE / 2 if new_conversation else self.room):
            self._unload()
            self._load()

    def _load(self) -> None:
        os.environ.setdefault("RUST_LOG", "off")
        # Workers that spin while they wait are many times slower as soon as anything else wants a core.
        os.environ.setdefault("CANDLE_BARRIER_POOL_SPIN_LIMIT", "0")
        from mistralrs import ModelDType, Runner, Which

        try:
            which: Any = Which.Plain(model_id=str(self.folder), from_uqff=WEIGHTS, dtype=ModelDType.F32)
            self.runner: Any = Runner(which, max_seqs=1, token_source="none")
        except ValueError as error:
            raise InputError(f"cannot load {self.folder}: {error}; use a dense, Llama-like chat model") from error
        release_pages(self.folder / WEIGHTS)
        self.loaded, self.room = resident(), max(PROMPT_CACHE, free_memory() / 2)

    def _unload(self) -> None:
        """A thread of mistralrs frees the model a moment later. Wait for it, or two copies would be in memory."""
        self.runner = None
        without = self.loaded - (self.folder / WEIGHTS).stat().st_size
        for _ in range(10):
            time.sleep(0.5)
            if sys.platform == "linux":
                ctypes.CDLL(None).malloc_trim(0)
            if resident() < without:
                break


def release_pages(file: Path) -> None:
    """mistralrs copies the weights, yet leaves their file mapped, where it counts as a third of our memory."""
    if sys.platform == "linux":
        for region in psutil.Process().memory_maps(grouped=False):
            if region.path == str(file.resolve()):
                start = ctypes.c_void_p(int(region.addr.partition("-")[0], 16))
                ctypes.CDLL(None).madvise(start, ctypes.c_size_t(region.size), mmap.MADV_DONTNEED)
