"""Serves a reducer from whole modules, where no part of them is known to be enough."""

from types import ModuleType
from typing import Any

from .. import describe
from ..session import Session
from . import install, scene


class Whole:
    def __init__(self, program: dict[str, Any]) -> None:
        self.world, self.plans = install.enter(**program["world"]), program["modules"]

    @property
    def loaded(self) -> list[ModuleType]:
        return self.world.modules.loaded

    def owns(self, file: str) -> bool:
        return self.world.modules.owns(file)

    def unload(self) -> None:
        self.world.modules.unload()
        self.world.overlay.forget_all()

    def load_all(self) -> None:
        is_real_only, scene.scene.is_real_only = scene.scene.is_real_only, False
        self.make()
        scene.scene.is_real_only = is_real_only

    def make(self) -> None:
        for index in range(len(self.plans)):
            self.module(index)

    def module(self, index: int) -> ModuleType:
        return self.world.modules.load(self.plans[index]["file"], self.plans[index]["name"])

    def evaluate(self, snippet: dict[str, Any]) -> Any:
        return eval(f"({snippet['code']}\n)", vars(self.module(snippet["module"])))

    def target(self, snippet: Any) -> Any:
        return self.evaluate(snippet)

    def roots(self, target: Any) -> list[Any]:
        return [target]

    def field(self, annotation: Any) -> tuple[Any, str | None]:
        return annotation["code"], self.module(annotation["module"]).__name__


def load(session: Session, program: dict[str, Any]) -> None:
    describe.begin(session, program, Whole(program))
    scene.scene.is_real_only = True
