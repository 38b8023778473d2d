"""Write a file so that it is either complete or absent."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, TypeAlias

FilePath: TypeAlias = str | os.PathLike[str]


@contextmanager
def replacing(path: FilePath) -> Iterator[BinaryIO]:
    """Write beside the target and rename, so that a failure leaves an earlier file whole."""
    target = Path(path).expanduser().resolve()
    if not target.parent.is_dir():
        raise FileNotFoundError(f"Cannot write {target}: the folder does not exist.")
    draft = target.with_name(f".{uuid.uuid4().hex}.part")
    try:
        with draft.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        if target.is_file():
            shutil.copymode(target, draft)
        draft.replace(target)
    except OSError as error:
        if error.filename is None:
            raise
        # The user knows nothing of the draft, so the error names their own file.
        raise OSError(error.errno, error.strerror, str(target)) from None
    finally:
        with suppress(OSError):
            draft.chmod(0o600)  # It may have a read-only target's mode, and Windows cannot delete such a file.
        with suppress(OSError):
            draft.unlink()
