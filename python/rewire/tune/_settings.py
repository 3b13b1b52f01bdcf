"""The flags of one run of `rewire optimize`, and the choices that may be made in them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, fields, replace

import rewire
from rewire._run import Options


@dataclass(frozen=True)
class Choice:
    """Rules that are `tunable` under one name."""

    name: str
    rules: tuple[str, ...]
    on: bool  # all of them, at the start


@dataclass(frozen=True)
class Settings:
    target: str
    rules: tuple[str, ...] = ()
    import_folders: tuple[str, ...] = ()
    assume: tuple[str, ...] = ()
    enable: tuple[str, ...] = ()
    disable: tuple[str, ...] = ()

    def options(self) -> Options:
        return Options(
            target=self.target,
            rules=self.rules,
            import_folders=self.import_folders,
            assume=self.assume,
            enable=self.enable,
            disable=self.disable,
        )

    def flags(self) -> Iterator[str]:
        yield from ("--target", self.target)
        for repeated in fields(self)[1:]:
            flag = "-I" if repeated.name == "import_folders" else f"--{repeated.name}"
            for value in getattr(self, repeated.name):
                yield from (flag, value)

    def choices(self) -> list[Choice]:
        choices = defaultdict(list)
        for rule in rewire.rules(**self.options()):
            if rule.tunable:
                choices[rule.tunable].append(rule)
        return [
            Choice(name, tuple(rule.name for rule in rules), all(rule.on for rule in rules))
            for name, rules in choices.items()
        ]

    def choosing(self, chosen: dict[Choice, bool]) -> Settings:
        """A `--disable` outweighs any `--enable`, so what these settings disable stays off."""
        on = [rule for choice in chosen if chosen[choice] for rule in choice.rules]
        off = [rule for choice in chosen if not chosen[choice] for rule in choice.rules]
        enable = (glob for glob in dict.fromkeys([*self.enable, *on]) if glob not in off)
        disable = dict.fromkeys([*self.disable, *off])
        return replace(self, enable=tuple(enable), disable=tuple(disable))

    def without_rules(self) -> Settings:
        return Settings(self.target, disable=("*",))
