"""Downloading weights into the cache that PyTorch uses too."""

from __future__ import annotations

import hashlib
import os
import re
import zipfile
from typing import Any
from urllib.parse import urlparse
from urllib.request import Request, urlopen

from . import serialization
from .core.files import FilePath, replacing

__all__ = ["download_url_to_file", "get_dir", "load_state_dict_from_url", "set_dir"]

_folder: str | None = None


def _get_torch_home() -> str:
    cache = os.environ.get("XDG_CACHE_HOME") or "~/.cache"
    return os.path.expanduser(os.environ.get("TORCH_HOME") or os.path.join(cache, "torch"))


def get_dir() -> str:
    """The folder of the cache: what `set_dir` was given, or `$TORCH_HOME/hub`, or `~/.cache/torch/hub`."""
    return _folder or os.path.join(_get_torch_home(), "hub")


def set_dir(d: FilePath) -> None:
    """Keep the cache in this folder."""
    global _folder
    _folder = os.path.expanduser(d)


def download_url_to_file(url: str, dst: FilePath, hash_prefix: str | None = None, progress: bool = True) -> None:
    """Download a file, whole or not at all. With `hash_prefix`, its SHA-256 has to start with that."""
    from tqdm import tqdm

    digest, received = hashlib.sha256(), 0
    with urlopen(Request(url, headers={"User-Agent": "mutagrad"})) as reply, replacing(os.path.expanduser(dst)) as file:
        length = int(reply.headers.get("Content-Length") or 0)
        with tqdm(total=length or None, unit="B", unit_scale=True, disable=not progress) as bar:
            while chunk := reply.read(1 << 17):
                digest.update(chunk)
                received += file.write(chunk)
                bar.update(len(chunk))
        if received < length:
            raise OSError(f"the download of {url} ended after {received:,} of {length:,} bytes")
        if hash_prefix is not None and not digest.hexdigest().startswith(hash_prefix):
            raise RuntimeError(f'invalid hash value (expected "{hash_prefix}", got "{digest.hexdigest()}")')


def load_state_dict_from_url(
    url: str,
    model_dir: FilePath | None = None,
    map_location: serialization.MapLocation = None,
    progress: bool = True,
    check_hash: bool = False,
    file_name: str | None = None,
    weights_only: bool = True,
) -> dict[str, Any]:
    """`load` the file at a URL, downloading it into `model_dir` unless it is there.

    With `check_hash`, a download named `name-<digits>.ext` must have a SHA-256 that starts with those digits.
    """
    folder = os.path.join(get_dir(), "checkpoints") if model_dir is None else model_dir
    name = file_name or os.path.basename(urlparse(url).path)
    if not name:
        raise ValueError(f"{url} does not end in a file's name: pass one as `file_name`")
    path = os.path.join(folder, name)
    if not os.path.exists(path):
        os.makedirs(folder, exist_ok=True)
        digits = re.search(r"-([a-f0-9]+)\.", name) if check_hash else None
        download_url_to_file(url, path, digits[1] if digits else None, progress)
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            if len(members := archive.infolist()) == 1:  # a file that was zipped by hand; `save` writes several
                with archive.open(members[0]) as file:
                    return serialization.load(file, map_location, weights_only=weights_only)
    return serialization.load(path, map_location, weights_only=weights_only)
