"""Decode the text files that users bring."""

from carassist.core.errors import CarAssistError

# A wider list makes the detector misread short Western European texts.
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252", "cp1250", "mac_roman")


def decode_text(data: bytes, source_name: str) -> str:
    """Return `data` as text without a byte-order mark. `source_name` is the subject of the error for binary data."""
    import chardet  # deferred: the import takes about 80 ms

    encoding = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS)["encoding"]
    if not encoding:
        raise CarAssistError(f"{source_name} is not text. Save it in UTF-8.")
    return data.decode(encoding, "replace").removeprefix("\ufeff")
