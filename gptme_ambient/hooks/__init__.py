"""One adapter for each host. An adapter turns the host's events into a session's, and deliveries back."""


def __getattr__(name: str) -> object:
    # The entry point names this package, which the other hosts' hooks load without gptme.
    if name == "plugin":
        from .gptme import plugin

        return plugin
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
