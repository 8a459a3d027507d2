"""Downloads from the Hugging Face hub."""

from pathlib import Path

from huggingface_hub import errors, hf_hub_download


def download(model: str, file: str, folder: Path) -> Path:
    """Raises an exception whose first line is fit to show."""
    try:
        return Path(hf_hub_download(model, file, local_dir=folder))
    except errors.HFValidationError as error:
        raise ValueError("it is neither a hub name nor the absolute path of a folder") from error
    except errors.LocalEntryNotFoundError as error:
        raise OSError("the hub is out of reach, or refused it") from error
    except errors.RepositoryNotFoundError as error:
        raise OSError("the hub has no such model") from error
    except errors.EntryNotFoundError as error:
        raise OSError(f"it has no {file}") from error
