"""Finds the pictures that are added to a folder or written again, however many old ones it holds.

It polls, since a network share reports no changes. It compares no file's time with a clock, since
a camera's or a server's may be wrong.
"""

from __future__ import annotations

import errno
import os
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain
from typing import NamedTuple

from edgeshot.media.photo import SUFFIXES

SWEEP_SECONDS = 0.003  # of each look, go to checking old files in turn
REMEMBERED_FILES = 10_000  # that have gone, and may come back
PICTURE_ENDINGS = tuple(SUFFIXES)
HIDDEN_STARTS = ".", "@"  # of the folders that a system or a NAS keeps for itself


class Version(NamedTuple):
    """What changes when a file or a folder does."""

    written_ns: int
    size: int
    inode: int
    touched_ns: int  # which also changes with its name, its owner or its mode

    @classmethod
    def of(cls, path: str) -> Version | None:
        try:
            status = os.stat(path)  # noqa: PTH116  (making a Path takes longer than the call)
        except OSError:  # it has just been removed
            return None
        return cls(status.st_mtime_ns, status.st_size, status.st_ino, status.st_ctime_ns)

    @property
    def identity(self) -> int:
        """Stays the same when it is only renamed."""
        return hash((self.written_ns, self.size, self.inode))


class Change(NamedTuple):
    path: str
    version: Version
    is_written: bool  # if not, it has an old file's time and size, and may only have been renamed


class FolderChanges:
    """A new name changes its folder, so a look lists only the folders that have changed.

    Writing a file again does not. So each look also checks the files that its caller names, and
    takes a sweep of all the others a little further.
    """

    def __init__(self, root: str) -> None:
        self._root = root
        self._files: dict[str, Version] = {}
        self._identities: set[int] = set()
        self._folders: dict[str, Version | None] = {}  # each as it was when last listed
        self._devices: set[int] = set()
        self._note(self._pictures_under(root))
        self._sweep = self._sweeping()

    def newest(self, count: int) -> list[str]:
        return sorted(self._files, key=self._files.__getitem__)[-count:]

    def look(self, likely: Iterable[str]) -> list[Change]:
        """Return the changes since the last look, in the order in which they were written."""
        if not os.path.isdir(self._root):  # noqa: PTH112  (never raises)
            raise OSError(errno.ENOENT, "the folder has gone")
        changed = [folder for folder, own in self._folders.items() if Version.of(folder) != own]
        added = (p for f in changed for p in self._pictures_under(f, only_new=True))
        changes = self._note(chain(added, likely, self._swept_for(SWEEP_SECONDS)))
        return sorted(changes, key=lambda each: (each.version[0], len(each.path), each.path))

    def _note(self, paths: Iterable[str]) -> list[Change]:
        changes = []
        for path in paths:
            old, new = self._files.get(path), Version.of(path)
            if new and new != old:
                is_old = new.identity in self._identities or (old and old[:2] == new[:2])
                changes.append(Change(path, new, not is_old))
                self._files[path] = new
                self._identities.add(new.identity)
        return changes

    def _pictures_under(self, folder: str, only_new: bool = False) -> Iterator[str]:
        pictures, inner = self._listed(folder)
        yield from (path for path in pictures if not (only_new and path in self._files))
        for each in inner:
            if not (only_new and each in self._folders):
                yield from self._pictures_under(each, only_new)

    def _listed(self, folder: str) -> tuple[list[str], list[str]]:
        """Return a folder's own pictures and its subfolders."""
        pictures, inner = [], []
        self._folders[folder] = Version.of(folder)  # first, so that nothing is added unnoticed
        with suppress(OSError), os.scandir(folder) as entries:
            self._pass_over_new_disk(folder)
            for entry in entries:
                if entry.is_dir(follow_symlinks=False):
                    inner += [entry.path] * (not entry.name.startswith(HIDDEN_STARTS))
                elif entry.name.lower().endswith(PICTURE_ENDINGS) and entry.name[0] != ".":
                    pictures.append(entry.path)
        return pictures, inner

    def _pass_over_new_disk(self, folder: str) -> None:
        """What a disk or a share holds when it is first mounted is old."""
        if (device := os.stat(folder).st_dev) not in self._devices:  # noqa: PTH116
            self._devices.add(device)
            pictures = list(self._pictures_under(folder))
            if self._files.keys().isdisjoint(pictures):  # or else it has only been mounted again
                self._note(pictures)

    def _swept_for(self, seconds: float) -> Iterator[str]:
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline and (path := next(self._sweep)):
            yield path

    def _sweeping(self) -> Iterator[str | None]:
        """Yield every picture and then None, for ever. What has gone is forgotten in between."""
        while True:
            present = list(self._pictures_under(self._root))
            yield from present
            self._folders = {f: own for f, own in self._folders.items() if own or f == self._root}
            if len(self._identities) > 2 * len(present) + REMEMBERED_FILES:
                self._files = {path: own for path, own in self._files.items() if Version.of(path)}
                self._identities = {own.identity for own in self._files.values()}
            yield None
