"""Pretrained models, through sentence-transformers and transformers, which the `models` extra installs."""

import threading
from abc import abstractmethod
from collections.abc import Hashable, Sequence
from contextlib import suppress
from functools import cache, cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from ..._numeric.encoding import sample_rows
from ..._numeric.work import Progress, Work
from ...errors import UserError
from ..recent import Recent
from .encoder import Encoder
from .hub import cached_folder, download, own_folder

INSTALL = 'pip install "embedding-widget[models]"'
ENGLISH = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL = "sentence-transformers/distiluse-base-multilingual-cased-v2"
PICTURES = "facebook/dinov2-small"

_SAFELY = {"local_files_only": True, "trust_remote_code": False}
_FOREIGN_SHARE = 0.01
_WORDS_PER_TOKEN = 0.75
_MOST_CHARACTERS_PER_TOKEN = 20
_loaded: Recent[Any] = Recent(3)
_in_use = threading.Lock()  # A tokenizer cannot serve two threads, and a model fills the processor anyway.


def has_models() -> bool:
    return all(find_spec(name) for name in ("sentence_transformers", "py3langid"))


class _Model(Encoder):
    batch_size = 32
    _medium: str

    def __init__(self, given: str | None) -> None:
        """None is the default for the data."""
        self._given, self._folder = given, None if given is None else own_folder(given)
        self._announced: list[str] = []
        self._model: Any = None

    @property
    def title(self) -> str:
        return f"the model {self._folder.name if self._folder else self.name}"

    @property
    def advice(self) -> list[str]:
        return [*self._announced, "Any other model's name or folder can be passed as encoder=."]

    def ready(self) -> Work[Hashable]:
        if self._model is None:
            yield Progress("Loading the model", 0.0)
            folder = self._folder or cached_folder(self.name)
            if folder is not None and self._folder is None:
                # What is in the cache serves without the network, unless it is only a part.
                with suppress(UserError):
                    self._open(folder)
            if self._model is None:
                folder = self._folder or (yield from download(self.name, self._announced))
                yield Progress("Loading the model", 0.0)
                self._open(folder)
        return self._key

    def encode(self, items: Sequence[Any]) -> Any:
        try:
            with _in_use:
                vectors = self._run(list(items))
        except Exception as error:
            raise UserError(f"The model {self.name!r} failed to encode {self._medium}: {error}") from error
        if not np.isfinite(vectors).all():
            raise UserError(f"The model {self.name!r} gave values that are not finite. Choose another encoder.")
        return vectors

    def _open(self, folder: Path) -> None:
        # A user may train a model again into the same folder.
        weights = (file for file in sorted(folder.rglob("*")) if file.suffix in (".safetensors", ".bin"))
        self._key = self._medium, folder, tuple(file.stat().st_mtime_ns for file in weights)
        try:
            with _in_use:
                model = _loaded.get(self._key) or _loaded.put(self._key, self._load_quietly(folder))
        except Exception as error:
            raise UserError(
                f"{self.name!r} cannot be loaded as a model of {self._medium}. No code from a model's repository is "
                f"run, so one that needs its own must be passed as a function. ({type(error).__name__}: {error})"
            ) from error
        self._adopt(model, folder)

    def _load_quietly(self, folder: Path) -> Any:
        """A bar would be printed under whichever cell is running."""
        from transformers.utils import logging

        had_bars = logging.is_progress_bar_enabled()
        logging.disable_progress_bar()
        try:
            return self._load(str(folder))
        finally:
            if had_bars:
                logging.enable_progress_bar()

    def _adopt(self, model: Any, folder: Path) -> None:
        self._model = model

    @abstractmethod
    def _load(self, folder: str) -> Any: ...

    @abstractmethod
    def _run(self, items: list[Any]) -> Any: ...


class TextModel(_Model):
    _medium = "texts"

    def __init__(self, given: str | None, texts: Sequence[str]) -> None:
        super().__init__(given)
        self._sample = [texts[row][:300] for row in sample_rows(len(texts), 1000)]
        self._language_advice: list[str] = []

    @property
    def name(self) -> str:
        return self._given or (MULTILINGUAL if self._foreign_share > _FOREIGN_SHARE else ENGLISH)

    @property
    def title(self) -> str:
        """Telling the language takes a second, which is left to the background."""
        return super().title if self._given or "_foreign_share" in vars(self) else "a pretrained model"

    @property
    def advice(self) -> list[str]:
        return [*self._language_advice, *super().advice]

    @cached_property
    def _foreign_share(self) -> float:
        """Of the texts, those that are surely not English. Many short English ones look a little like another."""
        odds = [dict(_language_identifier().rank(text)) for text in self._sample]
        return float(np.mean([each["en"] < 0.01 * max(each.values()) for each in odds]))

    def _load(self, folder: str) -> Any:
        from sentence_transformers import SentenceTransformer

        return SentenceTransformer(folder, **_SAFELY)  # It takes a GPU if there is one.

    def _adopt(self, model: Any, folder: Path) -> None:
        self._tokens = int(min(model.max_seq_length or 2**20, 2**20))
        self.most_words = int(_WORDS_PER_TOKEN * self._tokens)
        languages = _languages(folder)
        if languages <= {"en"} and self._foreign_share > (0 if languages else _FOREIGN_SHARE):
            self._language_advice = [
                f"It {'reads' if languages else 'may read'} only English, and about {self._foreign_share:.1%} of the "
                f'texts are in another language: encoder="{MULTILINGUAL}" reads 50 languages, and "builtin" any.'
            ]
        super()._adopt(model, folder)

    def _run(self, items: list[Any]) -> Any:
        heads = [text[: _MOST_CHARACTERS_PER_TOKEN * self._tokens] for text in items]
        return self._model.encode(heads, batch_size=len(heads), show_progress_bar=False)


class PictureModel(_Model):
    _medium = "pictures"
    batch_size = 8

    @property
    def name(self) -> str:
        return self._given or PICTURES

    def _load(self, folder: str) -> Any:
        from sentence_transformers.util import get_device_name
        from transformers import AutoModel
        from transformers.models.auto.image_processing_auto import AutoImageProcessor

        processor = AutoImageProcessor.from_pretrained(folder, **_SAFELY)
        return processor, AutoModel.from_pretrained(folder, **_SAFELY).to(get_device_name()).eval()

    def _run(self, items: list[Any]) -> Any:
        import torch

        processor, network = self._model
        inputs = processor(images=items, return_tensors="pt").to(network.device, network.dtype)
        with torch.inference_mode():
            output = getattr(network, "get_image_features", network)(**inputs)
        # The pooling layer of a ViT is seldom among its saved weights, so its class token is read directly.
        has_class_token = getattr(getattr(network, "embeddings", None), "cls_token", None) is not None
        vectors = output.last_hidden_state[:, 0] if has_class_token else output.pooler_output
        return vectors.flatten(1).float().cpu().numpy()


@cache
def _language_identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)


def _languages(folder: Path) -> set[str]:
    """Those that the model's card names, if it has one."""
    from huggingface_hub import metadata_load

    try:
        named = (metadata_load(folder / "README.md") or {}).get("language") or []
    except Exception:  # No card, or a header that is not YAML.
        return set()
    return {named} if isinstance(named, str) else set(map(str, named))
