"""Downloads the public Berka files (PKDD'99 Discovery Challenge, by Petr Berka and Marta Sochorova)."""

import logging
from collections.abc import Callable
from pathlib import Path

import pooch

from orchestration.config import package
from orchestration.errors import DataError
from orchestration.home import Home

URL = "https://raw.githubusercontent.com/jlacko/berka-dataset/77e9972a1ead107e5f42a91dd989d587bff055a4/"
CHECKSUMS = {
    "account.asc": "58d7f50abd72e9b1a5568346f74bb54cd71224ee1db9f09a27d7cac563f38cc6",
    "card.asc": "fc669bde6adf6457d87421c0bfb218e9c384a7032c6accd348d207a405e72109",
    "client.asc": "e435c6b92d246f4f0dfd5e2827469d745c06238714c32b3ffb415eebe794e1a7",
    "disp.asc": "ebd801f77b6d322e8ebc08e52f188e7c8fca539325f85f57f8c73434da9d32d8",
    "district.asc": "7f03cf3b9b82f0fdcc3abdf6cc716f145db8e9875c68e2d2e2f7151e9ecf4df3",
    "loan.asc": "68535f609a254aa7a3f03dd8e27dcb822b532df12a0d6046f0666b8dc0b8ae8e",
    "order.asc": "035930fa6acd2ca42a935e654b21e1bb260248f49b6dc6e7de6351b7c4d56d02",
    "trans.asc": "75ab2f39df9d79d79c5c900de90ddd28248b689f214598ac9fa2ff0f574a70d2",
}


def fetch(home: Home, url: str, on_file: Callable[[str], object]) -> Path:
    """The folder appears in the landing area only when it is whole. A second try keeps the files that arrived."""
    target = home.landing / "berka"
    if target.exists():
        if any(not (target / n).exists() or package.file_hash(target / n) != sha for n, sha in CHECKSUMS.items()):
            raise DataError(f"{target} exists and differs from the public files. Move it away, and fetch again.")
        return target
    partial = home.landing / ".berka.part"
    pooch.get_logger().setLevel(logging.ERROR)
    for name, checksum in CHECKSUMS.items():
        on_file(f"Downloading {name}")
        address = f"{url.rstrip('/')}/{name}"
        try:
            pooch.retrieve(address, f"sha256:{checksum}", name, partial)
        except OSError as error:
            raise DataError(
                f"Could not download {address} ({type(error).__name__}). Check the connection and HTTPS_PROXY, "
                "or name a mirror with --url."
            ) from None
        except ValueError:
            raise DataError(
                f"{address} does not give the file with the expected checksum. Nothing was kept of it."
            ) from None
    return partial.rename(target)
