"""Names the members of the .npz archives that irdump writes."""

from __future__ import annotations

import urllib.parse

from irdump.ir.attributes import string_to_bytes


def npz_member_name(label: str) -> str:
    """Percent-encoded if it would unpack outside the folder, or could be confused with another."""
    is_plain = label.isprintable() and not {"%", "\\"} & set(label) and not label.endswith(".npy")
    if not is_plain or {"", ".", ".."} & set(label.split("/")):
        label = urllib.parse.quote(string_to_bytes(label), safe="").replace(".", "%2E")
    return f"{label}.npy"
