"""Downloads from the Hugging Face hub."""

import os
import time
from pathlib import Path

from huggingface_hub import errors, get_hf_file_metadata, hf_hub_download, hf_hub_url

from gitmem.errors import BusyError

_TIMEOUT_SECONDS = 10
_PAUSES_SECONDS = (1, 3)
_PROXY_VARIABLES = ("https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY")


def download(model: str, file: str, folder: Path) -> Path:
    """Download one file of a model, trying again while the hub is busy.

    The first line of any exception is fit to show. BusyError means that a later try may work.
    """
    for pause in _PAUSES_SECONDS:
        try:
            return _download_once(model, file, folder)
        except BusyError:
            time.sleep(pause)
    return _download_once(model, file, folder)


def _download_once(model: str, file: str, folder: Path) -> Path:
    try:
        # Ask for the metadata first: when offline, a download keeps trying for half a minute.
        get_hf_file_metadata(hf_hub_url(model, file), timeout=_TIMEOUT_SECONDS)
    except errors.HFValidationError as error:
        raise ValueError("it is neither a hub name nor the absolute path of a folder") from error
    except errors.RepositoryNotFoundError as error:
        raise OSError("the hub has no such model") from error
    except errors.EntryNotFoundError as error:
        raise OSError(f"it has no {file}") from error
    except errors.HfHubHTTPError as error:
        raise _refusal(error.response.status_code) from error
    except Exception as error:
        proxies = [name for name in _PROXY_VARIABLES if os.environ.get(name)]
        way = f", with the proxy in {proxies[0]}" if proxies else ""
        raise OSError(f"the hub is out of reach{way}") from error
    try:
        return Path(hf_hub_download(model, file, local_dir=folder))
    except errors.HfHubHTTPError as error:
        raise _refusal(error.response.status_code) from error
    except errors.LocalEntryNotFoundError as error:
        raise BusyError("the hub stopped answering") from error


def _refusal(status: int) -> Exception:
    message = f"the hub answered with status {status}"
    return BusyError(message) if status == 429 or status >= 500 else OSError(message)
