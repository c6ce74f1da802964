"""The changes of the body that a scenario lists under [changes.NAME]."""

from attrs import frozen

from autotelic.api.parameters import REQUIRED, parameter


@frozen
class ChangeSettings:
    """Gives parameters of the body new values from some moment on. The learner is not told."""

    at: int = parameter(
        REQUIRED, "The actions that are spent before the change. Every other key is the body's.", at_least=1
    )
