"""A model's files, from a folder or from Hugging Face. Only the model's name is ever sent, and no code is fetched."""

import re
from concurrent.futures import Future, wait
from pathlib import Path, PurePosixPath
from typing import Any

from tqdm import tqdm

from ..._numeric.daemon import Daemon
from ..._numeric.work import Progress, Work
from ...errors import UserError

_REPOSITORY = re.compile(r"(\w[\w.-]*/)?\w[\w.-]*")
_SETTINGS = ["*.json", "*.txt", "*.model", "README.md"]
_WEIGHTS = [["*model*.safetensors"], ["*pytorch_model*.bin"]]  # The second is read only as tensors, never as a pickle.
_OTHER_FORMATS = ["onnx/*", "openvino/*", "coreml/*"]
_downloads: dict[str, "Download"] = {}


def own_folder(name: str) -> Path | None:
    """The folder that the user named, or None for the name of a repository."""
    if (folder := Path(name).expanduser()).is_dir():
        return folder.resolve()
    if not _REPOSITORY.fullmatch(name):
        raise UserError(f"The encoder {name!r} is neither a folder nor the name of a model on Hugging Face.")
    return None


def cached_folder(name: str) -> Path | None:
    """Where an earlier download lies, found without the network."""
    from huggingface_hub import try_to_load_from_cache

    for file in ("config.json", "modules.json"):
        if isinstance(path := try_to_load_from_cache(name, file), str):
            return Path(path).parent
    return None


def download(name: str, announced: list[str]) -> Work[Path]:
    """`announced` gets a sentence once the size is known. A cancelled download goes on, for the next try."""
    running = _downloads.get(name)
    if running is None or running.result.done():
        running = _downloads[name] = Download(name)
    short = PurePosixPath(name).name
    while wait([running.result], 0.1).not_done:
        if not running.size:
            yield Progress(f"Looking up {short}", 0.0)
            continue
        size = f"{running.size / 1e6:,.0f} MB"
        announced[:] = [f"It is downloaded once from Hugging Face ({size}), and none of your data is sent."]
        yield Progress(f"Downloading {short} ({size})", min(running.fetched / running.size, 1.0))
    return running.result.result()


class Download:
    def __init__(self, name: str) -> None:
        self._name, self.size, self.fetched = name, 0, 0
        self.result: Future[Path] = Future()
        Daemon("download", self._run).start()

    def _run(self) -> None:
        try:
            self.result.set_result(self._fetch())
        except Exception as error:  # The client raises those of its own, of its HTTP library and of the disk.
            refusal = UserError(
                f"The model {self._name!r} could not be downloaded from Hugging Face. Check its name and the network, "
                'or pass a folder that holds it as encoder=, or encoder="builtin", which needs no download. '
                f"({type(error).__name__}: {str(error).strip().partition(chr(10))[0]})"
            )
            refusal.__cause__ = error
            self.result.set_exception(refusal)

    def _fetch(self) -> Path:
        from huggingface_hub import hf_hub_download, snapshot_download

        download = self

        class Silent(tqdm):  # type: ignore[misc]
            """A bar of its own would be printed under whichever cell is running."""

            def __init__(self, *arguments: Any, **options: Any) -> None:
                super().__init__(*arguments, **options | {"disable": True})

        class Counting(Silent):
            def update(self, n: float | None = 1) -> None:
                download.fetched += int(n or 0)

        def listed(patterns: list[str]) -> Any:
            return snapshot_download(
                self._name, allow_patterns=patterns, ignore_patterns=_OTHER_FORMATS, dry_run=True, tqdm_class=Silent
            )

        if not (weights := next(filter(None, map(listed, _WEIGHTS)), None)):
            raise FileNotFoundError("it has no weights for PyTorch")
        # The weights come last, so a folder that has them is whole.
        files = [*listed(_SETTINGS), *weights]
        self.size = sum(file.file_size for file in files if file.will_download)
        for file in files:
            path: str = hf_hub_download(self._name, file.filename, tqdm_class=Counting)
        return Path(path[: -len(file.filename)])
