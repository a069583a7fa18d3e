"""The frameworks that a file can be written for."""

from enum import Flag


class Dialect(Flag):
    """A variant of the prototxt format: stock Caffe, Caffe with its common forks, or MyCaffe.

    Members joined with `|` stand for the set of dialects that know a field, value or layer type.
    """

    CAFFE = 1
    FORKS = 2
    MYCAFFE = 4

    @property
    def id(self) -> str:
        """The name on the command line and in stored settings."""
        return _NAMES[self][0]

    @property
    def title(self) -> str:
        """The name that users see."""
        return _NAMES[self][1]

    @property
    def framework(self) -> str:
        """The program that reads this dialect, for messages such as "Caffe refuses ..."."""
        return "MyCaffe" if self is Dialect.MYCAFFE else "Caffe"


_NAMES = {
    Dialect.CAFFE: ("caffe", "Caffe"),
    Dialect.FORKS: ("caffe-forks", "Caffe forks"),
    Dialect.MYCAFFE: ("mycaffe", "MyCaffe"),
}
DIALECTS_BY_ID = {dialect.id: dialect for dialect in Dialect}

# The sets that declarations name. The forks know all that stock Caffe knows.
CAFFE = Dialect.CAFFE | Dialect.FORKS
FORKS = Dialect.FORKS
MYCAFFE = Dialect.MYCAFFE
EVERY = CAFFE | MYCAFFE


def as_dialect(dialect: Dialect | str) -> Dialect:
    """The dialect that a caller means by a member or by an id such as "mycaffe"."""
    if isinstance(dialect, Dialect) and dialect in _NAMES:
        return dialect
    if isinstance(dialect, str) and dialect.lower() in DIALECTS_BY_ID:
        return DIALECTS_BY_ID[dialect.lower()]
    raise ValueError(f"{dialect!r} is not a dialect; choose one of {', '.join(DIALECTS_BY_ID)}.")
