"""Zip archives and gzip files. What they hold is streamed, and never written to disk."""

import copy
import gzip
import io
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

from orchestration.errors import DataError

File = Path | zipfile.Path

MAX_MEMBERS = 1_000
# Real extracts shrink 5 to 20 times. Anything may unpack to the allowance, however small it is.
MAX_EXPANSION, EXPANSION_ALLOWANCE = 200, 50_000_000
# Windows packs large files with this method, which Python's zipfile does not have.
DEFLATE64 = 9
METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, DEFLATE64, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA)
DAMAGE = (EOFError, zipfile.BadZipFile, gzip.BadGzipFile, zlib.error)


def open_zip(source: Path | IO[bytes], name: str) -> zipfile.ZipFile:
    try:
        archive = zipfile.ZipFile(source)
    except zipfile.BadZipFile:
        kind = "workbook" if name.lower().endswith(".xlsx") else "zip; an extract is a folder or a zip of eight tables"
        raise DataError(f"{name} is not a whole {kind}. If it is cut off, copy it again.") from None
    members = archive.infolist()
    for member in members:  # PowerShell writes backslashes between folders.
        member.filename = member.filename.replace("\\", "/")
    archive.NameToInfo = {member.filename: member for member in members}
    if len(members) > MAX_MEMBERS:
        raise DataError(f"{name} has {len(members):,} members; the limit is {MAX_MEMBERS:,}.")
    if len(archive.NameToInfo) < len(members):
        raise DataError(f"{name} has two members with the same name. Pack it again.")
    if any(member.flag_bits & 1 for member in members):
        raise DataError(f"{name} needs a password. Unpack it yourself, and use the folder.")
    if any(member.compress_type not in METHODS for member in members):
        raise DataError(f"{name} is packed by an unusual method. Unpack it yourself, and use the folder.")
    check_expansion(name, sum(m.compress_size for m in members), sum(m.file_size for m in members))
    return archive


def check_expansion(name: str, packed: int, unpacked: int) -> None:
    if unpacked > max(EXPANSION_ALLOWANCE, MAX_EXPANSION * packed):
        raise DataError(
            f"{name} unpacks to over {MAX_EXPANSION} times its size, the limit. If it is real, unpack it first."
        )


def size_of(file: File) -> int:
    return file.stat().st_size if isinstance(file, Path) else file.root.getinfo(file.at).file_size


def open_file(file: File) -> IO[bytes]:
    if isinstance(file, zipfile.Path) and (member := file.root.getinfo(file.at)).compress_type == DEFLATE64:
        return io.BufferedReader(_Chunks(_inflate64(file.root, member)))
    return file.open("rb")


def is_gzipped(name: str) -> bool:
    return name.lower().endswith(".gz")


def open_unpacked(file: File, name: str) -> IO[bytes]:
    return io.BufferedReader(_Chunks(_gunzip(file, name))) if is_gzipped(name) else open_file(file)


def _gunzip(file: File, name: str) -> Iterator[bytes]:
    with open_file(file) as packed, gzip.GzipFile(fileobj=packed) as stream:
        while chunk := stream.read(1_000_000):
            check_expansion(name, size_of(file), stream.tell())
            yield chunk


def _inflate64(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Iterator[bytes]:
    from inflate64 import Inflater

    # Described as stored and without a checksum, the member is handed over still packed.
    stored = copy.copy(member)
    stored.compress_type, stored.file_size = zipfile.ZIP_STORED, member.compress_size
    del stored.CRC
    inflater, checksum, size = Inflater(), 0, 0
    with archive.open(stored) as packed:
        while size <= member.file_size and (block := packed.read(16_384)):
            try:
                chunk = inflater.inflate(block)
            except ValueError:
                raise zipfile.BadZipFile from None
            checksum, size = zlib.crc32(chunk, checksum), size + len(chunk)
            yield chunk
    if (checksum, size) != (member.CRC, member.file_size):
        raise zipfile.BadZipFile


class _Chunks(io.RawIOBase):
    """A stream of what an iterator yields."""

    def __init__(self, chunks: Iterator[bytes]) -> None:
        self.chunks, self.chunk = filter(None, chunks), io.BytesIO()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if count := self.chunk.readinto(buffer):
            return count
        self.chunk = io.BytesIO(next(self.chunks, b""))
        return self.chunk.readinto(buffer)
