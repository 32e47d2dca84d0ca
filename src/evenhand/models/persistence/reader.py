"""From the JSON that `writer` makes back to a model. Nothing in the file is trusted."""

import io
from collections.abc import Collection, Mapping
from dataclasses import is_dataclass
from typing import Any
from zipfile import ZipFile

import numpy as np

from evenhand.core import listing, quoted
from evenhand.models.base import BaseModel, Tensors
from evenhand.models.learners import import_lightgbm
from evenhand.models.persistence.archive import member
from evenhand.models.persistence.checks import check_annotations, check_model
from evenhand.models.persistence.fields import renamed, stored_class
from evenhand.models.persistence.foreign import load_foreign
from evenhand.models.persistence.trees import checked_trees
from evenhand.models.persistence.upgrades import upgraded


class Reader:
    """``decode`` raises `InputError` for what the user can put right, and any other error for a damaged file."""

    def __init__(self, archive: ZipFile, version: int, trusted: Collection[str]) -> None:
        self._archive, self._version, self._trusted = archive, version, trusted
        self.has_foreign_parts = False

    def decode(self, node: Any) -> Any:
        match node:
            case None | str() | int() | float():
                return node
            case list():
                return [self.decode(item) for item in node]
            case {"type": "float", "value": "nan" | "inf" | "-inf" as text}:
                return float(text)
            case {"type": "tuple", "items": list(items)}:
                return tuple(self.decode(items))
            case {"type": "dict", "items": list(items)}:
                return dict(self.decode(items))
            case {"type": "objects" | "texts" as kind, "items": list(items)}:
                return np.array(self.decode(items), dtype=object if kind == "objects" else str)
            case {"type": "random_state", "state": state}:
                random = np.random.RandomState()
                random.set_state(self.decode(state))
                return random
            case {"type": "array", "file": str(name)}:
                return np.lib.format.read_array(io.BytesIO(member(self._archive, name)), allow_pickle=False)
            case {"type": "lightgbm", "file": str(name)}:
                return import_lightgbm().Booster(model_str=checked_trees(member(self._archive, name).decode()))
            case {"type": "safetensors", "file": str(name)}:
                return Tensors.from_bytes(member(self._archive, name))
            case {"type": "skops", "file": str(name)}:
                self.has_foreign_parts = True
                return load_foreign(member(self._archive, name), self._version, self._trusted)
            case {"type": "record", "class": str(name), "fields": dict(fields)}:
                return self._record(stored_class(name), renamed(name, self._named(fields), for_file=False))
            case {"type": "model", "class": str(name), "settings": dict(settings), "fitted": dict(fitted)}:
                state = upgraded(self._named(settings | fitted), self._version)
                return self._model(stored_class(name), renamed(name, state, for_file=False))
        raise ValueError(f"it holds an entry of no known kind, {quoted(node)}")

    def _named(self, nodes: Mapping[str, Any]) -> dict[str, Any]:
        return {name: self.decode(node) for name, node in nodes.items()}

    def _record(self, cls: type, values: dict[str, Any]) -> Any:
        if not is_dataclass(cls) or issubclass(cls, BaseModel):
            raise ValueError(f"{cls.__name__} is stored as the wrong kind of entry")
        check_annotations(cls, values)
        return cls(**values)

    def _model(self, cls: type, state: dict[str, Any]) -> BaseModel:
        if not issubclass(cls, BaseModel):
            raise ValueError(f"{cls.__name__} is stored as the wrong kind of entry")
        fitted = {name: value for name, value in state.items() if name.endswith("_")}
        settings = {name: value for name, value in state.items() if name not in fitted}
        if strangers := [name for name in fitted if name.startswith("__") or hasattr(cls, name)]:
            raise ValueError(f"it sets {listing(strangers)}, which no fit does")
        model: BaseModel = cls(**settings)
        for name, value in fitted.items():
            setattr(model, name, value)
        # A model that is another's setting has not been fitted.
        if fitted:
            check_model(model)
        return model
