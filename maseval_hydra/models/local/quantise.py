"""Turns safetensors weights into the 4-bit files that mistralrs loads (UQFF), a few rows at a time.

mistralrs can write these itself, but needs twice the model's size in memory and holds the GIL throughout.
"""

import json
import math
import os
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

Floats = NDArray[np.float32]
Bytes = NDArray[np.uint8]

WEIGHTS = "weights-0.uqff"
WIDTHS = {"BF16": 2, "F16": 2, "F32": 4}
CHUNK = 1 << 20  # values


@dataclass(frozen=True)
class Tensor:
    name: str
    dtype: str
    shape: list[int]
    file: Path
    offset: int

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def read(self, start: int, count: int) -> Floats:
        width = WIDTHS[self.dtype]
        raw = np.fromfile(self.file, f"<u{width}", min(count, self.size - start), offset=self.offset + start * width)
        if self.dtype == "BF16":
            return (raw.astype(np.uint32) << 16).view(np.float32)
        return raw.view(f"<f{width}").astype(np.float32)


def tensors(folder: Path) -> Iterator[Tensor]:
    for file in sorted(folder.glob("*.safetensors")):
        with file.open("rb") as stream:
            length = int.from_bytes(stream.read(8), "little")
            header = json.loads(stream.read(min(length, file.stat().st_size)))
        header.pop("__metadata__", None)
        for name, entry in header.items():
            if entry["dtype"] not in WIDTHS or 8 + length + entry["data_offsets"][1] > file.stat().st_size:
                raise ValueError(f"{name} in {file.name} is cut short or already quantised")
            yield Tensor(name, entry["dtype"], entry["shape"], file, 8 + length + entry["data_offsets"][0])


def inverse(values: Floats) -> Floats:
    return np.divide(1, values, out=np.zeros(values.shape, np.float32), where=values > 1e-30, dtype=np.float32)


def q8_0(values: Floats) -> Bytes:
    """GGML's Q8_0: 32 signed bytes after their scale."""
    blocks = values.reshape(-1, 32)
    scale = np.abs(blocks).max(axis=1, keepdims=True) / 127
    levels = np.rint(blocks * inverse(scale)).astype(np.int8)
    return np.hstack([scale.astype("<f2").view(np.uint8), levels.view(np.uint8)])


def six_bits(values: Floats) -> tuple[Bytes, Bytes, Floats]:
    """Each eight values as a 16-bit unit and 6-bit multiples of it, and what those stand for."""
    rows = values.reshape(-1, 8)
    unit = (rows.max(axis=1, keepdims=True) / 63).astype("<f2")
    multiples = np.rint(rows * inverse(unit.astype(np.float32))).clip(0, 63)
    return unit.view(np.uint8), multiples.astype(np.uint8), (multiples * unit).ravel()


def q4_k(values: Floats) -> Bytes:
    """GGML's Q4_K: eight groups of 32 values, each value being `step * level - drop` with a level of 0 to 15."""
    groups = values.reshape(-1, 32).T.copy()  # numpy reduces far faster across rows than along short ones

    def nearest(step: Floats, drop: Floats) -> Floats:
        levels = groups + drop
        levels *= inverse(step)
        return np.rint(levels, out=levels).clip(0, 15, out=levels)

    drop = -np.minimum(groups.min(axis=0), 0)
    levels = nearest((groups.max(axis=0) + drop) / 15, drop)
    # A least-squares line through those levels fits better than the one through the extremes.
    mean = levels.mean(axis=0)
    levels -= mean
    step = np.einsum("ij,ij->j", levels, groups) * inverse(np.einsum("ij,ij->j", levels, levels))
    drop = step * mean - groups.mean(axis=0)
    # The format has no negative drop, so such a group gets the best line through zero.
    step = np.where(drop < 0, step - drop * inverse(mean), step)
    step_unit, steps, step = six_bits(step)
    drop_unit, drops, drop = six_bits(np.maximum(drop, 0))
    pairs = nearest(step, drop).astype(np.uint8).T.reshape(-1, 4, 2, 32)
    return np.hstack(
        [
            step_unit,
            drop_unit,
            steps[:, :4] | (steps[:, 4:] >> 4 << 6),
            drops[:, :4] | (drops[:, 4:] >> 4 << 6),
            (steps[:, 4:] & 15) | (drops[:, 4:] << 4),
            (pairs[:, :, 0] | (pairs[:, :, 1] << 4)).reshape(-1, 128),
        ]
    )


class Writer:
    """A safetensors file whose header is filled in last, so that no tensor is held in memory."""

    HEADER = 1 << 20

    def __init__(self, path: Path) -> None:
        self.stream = path.open("wb")
        self.stream.seek(8 + self.HEADER)
        self.entries: dict[str, object] = {}
        self.end = 0

    def add(self, name: str, dtype: str, shape: list[int] | None, parts: Iterable[bytes]) -> None:
        start = self.end
        self.end += sum(self.stream.write(part) for part in parts)
        shape = [self.end - start] if shape is None else shape
        self.entries[name] = {"dtype": dtype, "shape": shape, "data_offsets": [start, self.end]}

    def integers(self, name: str, value: int | list[int]) -> None:
        array = np.array(value, "<u4")
        self.add(name, "U32", list(array.shape), [array.tobytes()])

    def close(self) -> None:
        self.stream.seek(0)
        self.stream.write(self.HEADER.to_bytes(8, "little") + json.dumps(self.entries).encode().ljust(self.HEADER))
        self.stream.close()


def quantise(weights: list[Tensor], target: Path) -> None:
    packed, rest = Writer(target / WEIGHTS), Writer(target / "residual.safetensors")
    for part, number in {"major": 1, "minor": 2, "patch": 0}.items():
        packed.integers(f"uqff.version.{part}", number)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for tensor in tqdm(weights, unit="tensor", leave=False, disable=None):
            if len(tensor.shape) != 2:
                writer = packed if tensor.name.endswith("proj.bias") else rest
                writer.add(tensor.name, "F32", tensor.shape, [tensor.read(0, tensor.size).tobytes()])
                continue
            code, pack = (12, q4_k) if tensor.shape[1] % 256 == 0 else (8, q8_0)  # GGML's type numbers
            chunks = pool.map(lambda at, t=tensor, pack=pack: pack(t.read(at, CHUNK)), range(0, tensor.size, CHUNK))
            packed.add(tensor.name, "U8", None, (chunk.tobytes() for chunk in chunks))
            packed.add(f"{tensor.name}.format", "U8", [], [b"\0"])
            packed.integers(f"{tensor.name}.dtype", code)
            packed.integers(f"{tensor.name}.shape", tensor.shape)
    packed.close()
    rest.close()
