"""Downloads from the Hugging Face hub."""

from pathlib import Path

from huggingface_hub import errors, get_hf_file_metadata, hf_hub_download, hf_hub_url

_PATIENCE_SECONDS = 10


def download(model: str, file: str, folder: Path) -> Path:
    """Raises an exception whose first line is fit to show."""
    try:
        # One question first: when offline, a download keeps trying for half a minute.
        get_hf_file_metadata(hf_hub_url(model, file), timeout=_PATIENCE_SECONDS)
    except errors.HFValidationError as error:
        raise ValueError("it is neither a hub name nor the absolute path of a folder") from error
    except errors.RepositoryNotFoundError as error:
        raise OSError("the hub has no such model") from error
    except errors.EntryNotFoundError as error:
        raise OSError(f"it has no {file}") from error
    except errors.HfHubHTTPError as error:
        raise OSError(f"the hub answered with status {error.response.status_code}") from error
    except Exception as error:
        raise OSError("the hub is out of reach") from error
    return Path(hf_hub_download(model, file, local_dir=folder))
