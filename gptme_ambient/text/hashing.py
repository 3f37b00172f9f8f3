"""Stable hashes for ids and file names."""

import zlib


def digest_of(text: str) -> str:
    """Make 16 hex digits quickly. They tell texts apart, but would not withstand an attack."""
    data = text.encode(errors="replace")
    return f"{zlib.crc32(data):08x}{zlib.adler32(data):08x}"


def sha256_hex(data: bytes) -> str:
    import hashlib  # It loads OpenSSL, which a hook would wait for.

    return hashlib.sha256(data).hexdigest()
