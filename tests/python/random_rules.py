"""The shipped rules in another order. Whichever of them fires first, the result must be right."""

import random
import re

import harness

# With its comment. The formatter puts a rule on one line, or ends it with a brace in column 1.
RULE = re.compile(r"^(?://.*\n)*rule \w+ \{(?:.*\}\n|.*\n(?:(?:\s.*)?\n)*?\}\n)", re.MULTILINE)
BEFORE_PHASE = re.compile(r"^(?=phase )", re.MULTILINE)


def shuffle_rules(text, rng):
    rules = RULE.findall(text)
    assert len(rules) == len(re.findall(r"^rule ", text, re.MULTILINE))
    rng.shuffle(rules)
    return RULE.sub(lambda _: rules.pop(), text)


def shuffled(seed, folder, target):
    """Writes the files, and returns the flags by which their rules replace the shipped ones."""
    rng = random.Random(seed)
    sources = sorted((harness.ROOT / "patterns").rglob("*.rw"))
    rng.shuffle(sources)
    for source in sources:
        phases = BEFORE_PHASE.split(source.read_text())
        (folder / source.name).write_text("".join(shuffle_rules(text, rng) for text in phases))
    # These are a user's rules now, which only a target of the user's holds to the shipped limits.
    (folder / "heir.rw").write_text(f"import ort;\ntarget heir extends {target} {{}}\n")
    names = [*(source.name for source in sources), "heir.rw"]
    return ["--target", "heir", *(word for name in names for word in ("--rules", folder / name))]
