class InputError(ValueError):
    """A mistake in what was given. The message has the place, the cause and the remedy."""

    __module__ = "tecido"


class RunError(RuntimeError):
    """Any other failure, such as a solution that diverges, a missing GPU or a full disk."""

    __module__ = "tecido"


class TecidoWarning(UserWarning):
    """Something in a case or its results that is probably not meant."""

    __module__ = "tecido"
