"""Seeded random nets in all three formats, and single slips in their text."""

import re

from comparisons.random_layers import RECIPES, SOURCES, Dice, Dims, Recipe, shape
from params.net.legacy import V0_KEYS, V0_TYPES, V1_TYPES
from params.net.shapes import count, known
from params.net.snapshot import Snapshot
from params.schema.declarations import legacy
from params.schema.dialect import Dialect
from params.schema.findings import Severity

_COMMON = ("Convolution", "Pooling", "InnerProduct", "ReLU", "Concat", "Eltwise")
_RULES = ("phase: TRAIN", "phase: TEST", 'stage: "a"', 'not_stage: "a"', "min_level: 1", "max_level: 0", "")
_TOKEN = re.compile(r'"[^"\n]*"|[\w.+-]+|\S')
_MOST_VALUES = 20_000
# A fork's own name would make the net that fork's, and Caffe no judge of it.
_STOCK_V1_TYPES = {
    old: new for old, new in V1_TYPES.items() if Dialect.CAFFE in legacy.LayerType[old].known_to
}


class _Builder:
    def __init__(self, dice: Dice) -> None:
        self.dice = dice
        self.version = dice.choices((2, 1, 0), (16, 3, 1))[0]
        self.old_names = {new: old for old, new in (_STOCK_V1_TYPES if self.version else V0_TYPES).items()}
        self.text = ""
        self.names = 0

    def fresh(self, prefix: str) -> str:
        self.names += 1
        return f"{prefix}{self.names}"

    def pick(self, types: list[str]) -> str:
        return self.dice.choice([kind for kind in types if self.version == 2 or kind in self.old_names])

    def source(self, dims: Dims) -> str:
        """A new input, in the form that the net's format has."""
        blob = self.fresh("b")
        if self.version == 2:
            self.write("Input", [], [blob], f"input_param {{{shape(dims)} }}")
        elif self.version == 1:
            self.text += f' input: "{blob}"{shape(dims, "input_shape")}'
        else:
            self.text += f' input: "{blob}"' + "".join(f" input_dim: {n}" for n in (*dims, 1, 1, 1, 1)[:4])
        return blob

    def write(self, kind: str, bottoms: list[str], tops: list[str], settings: str) -> None:
        wiring = "".join(f' bottom: "{b}"' for b in bottoms) + "".join(f' top: "{t}"' for t in tops)
        name = f'name: "{self.fresh("layer")}"'
        if self.version == 2:
            self.text += f' layer {{ {name} type: "{kind}"{wiring} {settings} }}'
        elif self.version == 1:
            self.text += f" layers {{ {name} type: {self.old_names[kind]}{wiring} {settings} }}"
        else:
            keys = {new: old for old, (new, _) in V0_KEYS.items()}
            values = dict(re.findall(r"(\w+): (\S+)", settings))
            own = "".join(f" {keys[key]}: {value}" for key, value in values.items() if key in keys)
            self.text += f' layers {{ layer {{ {name} type: "{self.old_names[kind]}"{own} }}{wiring} }}'

    def add(self, kind: str, recipe: Recipe, bottoms: list[str]) -> None:
        dice = self.dice
        kept = bottoms[:-1] if dice.chance(0.01) else bottoms
        bottoms = kept + bottoms[:1] if dice.chance(0.01) else kept
        tops = [self.fresh("b") for _ in range(recipe.tops + dice.choices((0, 1, -1), (100, 1, 1))[0])]
        if tops and bottoms and dice.chance(0.15):
            tops[0] = bottoms[0] if dice.chance(0.9) else bottoms[-1]
        extras = dice.sometimes(0.06, " loss_weight: 1" * len(tops)) + dice.maybe(0.01, loss_weight=0)
        param_blocks = dice.randint(1, recipe.learned + 1)
        if not dice.chance(0.3 if recipe.learned else 0.01):
            param_blocks = 0
        for _ in range(param_blocks):
            spec = dice.maybe(name=['"w"', '"v"'], lr_mult=[0, 0, 1]) + dice.maybe(
                0.2, share_mode="PERMISSIVE"
            )
            extras += f" param {{{spec} }}" if self.version == 2 else dice.maybe(param='"w"', blobs_lr=1)
        for key in ("include", "exclude"):
            extras += dice.sometimes(0.05, f" {key} {{ {dice.choice(_RULES)} }}")
        if self.version == 2 and dice.chance(0.04):
            extras += " propagate_down: false" * dice.choice((len(bottoms), len(bottoms), 2))
        self.write(kind, bottoms, tops, recipe.settings + extras)

    def grow(self, blobs: dict[str, Dims]) -> None:
        dice = self.dice
        kind = self.pick(list(_COMMON if dice.chance(0.2) else RECIPES))
        first = dice.choice([*blobs, *list(blobs)[-1:] * 4]) if blobs and dice.chance(0.8) else None
        if first:
            dims = blobs[first]
        elif kind == "LSTMUnit":
            dims = (1, 2, 3)
        else:
            dims = dice.dims()
        recipe, bottoms = RECIPES[kind](dice, dims), [first or self.source(dims)]
        for wanted in recipe.more_bottoms:
            if dice.chance(0.12):
                wanted = dice.choice(
                    ((*wanted, 1), (*wanted, 2), wanted[:-1], (*wanted[:-1], 3), dice.dims())
                )
            alike = [blob for blob, own in blobs.items() if own == wanted]
            joins = alike and kind in ("Concat", "Eltwise", "Scale", "Bias", "Crop", "EuclideanLoss")
            bottoms.append(dice.choice(alike) if joins else self.source(wanted))
        self.add(kind, recipe, bottoms)


def random_net(dice: Dice) -> str:
    """A net that ends at its first faulty layer, if it has one."""
    builder = _Builder(dice)
    if builder.version == 2 and dice.chance(0.15):
        stated = shape(dice.dims(), "input_shape"), " input_dim: 2 input_dim: 3 input_dim: 8 input_dim: 7"
        builder.text = f' name: "net" input: "data"{dice.choice(stated)}'
    elif builder.version and dice.chance(0.2):
        kind = builder.pick(list(SOURCES))
        builder.add(kind, SOURCES[kind](dice), [])
    for _ in range(dice.randint(1, 5)):
        net = Snapshot.parse(builder.text, Dialect.CAFFE)
        if any(problem.severity is Severity.ERROR for problem in net.problems):
            break
        written = (
            zip(a.tops, b.tops, strict=True) for a, b in zip(net.layers, net.outcomes, strict=True) if b
        )
        shapes = {blob: known(own) for tops in written for blob, own in tops}
        builder.grow({b: s for b, s in shapes.items() if s is not None and (count(s) or 0) < _MOST_VALUES})
    return _laid_out(builder.text)


def _laid_out(text: str) -> str:
    lines, depth = [], 0
    for line in re.findall(r"\w+: \S+|\w+ \{|\}", text):
        depth -= line == "}"
        lines.append("  " * depth + line + "\n")
        depth += line.endswith("{")
    return "".join(lines)


_NUMBERS = ("0", "-1", "1", "2", "3", "7", "1.5", "0,5", "inf", "nan", "true", "4294967296", "2147483648")
_SPELLINGS = ("{}.0", "0x{}", "0{}", "+{}", "{}f", "{}e0", "{}.", '"{}"', "[{}]", "[{0}, {0}]", "[{},]", "[]")
_JUNK = (*",;:{}[]<>=\"'\\@\xa0\u200b\ufeff\v\0", "// note\n", "/* note */", "# é\n", "# note\r", "\r", "\t")


def mutated(dice: Dice, text: str) -> tuple[str, int]:
    """The text with one slip, and the offset of the slip."""
    token = dice.choice(list(_TOKEN.finditer(text)))
    (start, end), word = token.span(), token[0]
    line_start, line_end = text.rfind("\n", 0, start) + 1, text.find("\n", start) + 1 or len(text)
    line = text[line_start:line_end]
    if dice.chance(0.2):
        return text[:line_start] + dice.choice(("", line * 2)) + text[line_end:], line_start
    options = ["", f"{word} {dice.choice(_JUNK)}", f"{word}{dice.choice(_JUNK)}"]
    if word[0] == '"':
        inner = word[1:-1]
        options += (inner, f"'{inner}'", f"“{inner}”", word[:-1], word[1:], f'{word} ""', f"[{word}]", '""')
        options += (
            word.lower(),
            word.upper(),
            f'"{inner[:-1]}"',
            f'"{inner} "',
            f'"\\{inner}"',
            '"b1"',
            '"b3"',
        )
    elif word[0] in "-0123456789":
        options += (*_NUMBERS, *(spelling.format(word) for spelling in _SPELLINGS))
    elif word[0].isalpha():
        options += (word[:-1], word.swapcase(), word.capitalize(), f'"{word}"', f"{word}s", "1")
    return text[:start] + dice.choice(options) + text[end:], start
