"""From what the user gives as a case to the library's own."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tecido import _core
from tecido._arrays import ArrayFiles
from tecido._errors import InputError
from tecido._settings import Settings, assignment, flatten, parse_key, replace

CaseSource = str | os.PathLike[str] | Mapping[str, Any]


class CaseBuilder:
    """Any arrays are written into `array_folder`."""

    def __init__(self, array_folder: Path) -> None:
        self._arrays = ArrayFiles(array_folder)

    def build(self, source: CaseSource, changes: Mapping[str, Any]) -> _core.Case:
        try:
            if isinstance(source, Mapping):
                case = self._from_dict(source, changes)
            elif isinstance(source, str | os.PathLike):
                case = self._from_file(Path(source), changes)
            else:
                raise TypeError(f"a case is a path or a dict, not {type(source).__name__}.")
            self._arrays.write(tuple(reversed(case.box_size())))
        except InputError as error:
            raise InputError(self.reword(str(error))) from None
        return case

    def reword(self, message: str) -> str:
        """A message of the library, in the terms of the Python arguments."""
        for ours, theirs in self._arrays.user_terms.items():
            message = message.replace(ours, theirs)
        message = message.replace("with --overwrite", "with overwrite=True")
        return re.sub(r"(?<![^\s(])--(out|set|parts|resume|device|threads)\b", r"\1", message)

    def _from_dict(self, source: Mapping[str, Any], changes: Mapping[str, Any]) -> _core.Case:
        settings = flatten(source)
        for key, value in changes.items():
            replace(settings, parse_key(key), value)
        settings = self._arrays.replace_in(settings)
        # TOML lets nothing be added to a table that was given as {}.
        parents = {key[:length] for key in settings for length in range(len(key))}
        lines = (assignment(key, value) for key, value in settings.items() if key not in parents)
        return _core.parse_case("\n".join(lines))

    def _from_file(self, file: Path, changes: Mapping[str, Any]) -> _core.Case:
        settings: Settings = {}
        emptied = []
        for text, value in changes.items():
            replace(settings, key := parse_key(text), value)
            if isinstance(value, Mapping):
                emptied.append(assignment(key, {}))
        if ("geometry", "labels") in settings:
            raise InputError("set: geometry.labels needs the case as a dict. Read the file with tomllib.")
        lines = [assignment(key, value) for key, value in self._arrays.replace_in(settings).items()]
        return _core.load_case(file, emptied + lines)
