"""The hosts on which a check can play its plans. Each is one module."""

from replayproof.apps.hosts.app_host import AppHost
from replayproof.apps.hosts.lab import LabHost
from replayproof.apps.hosts.server import ServerHost
from replayproof.apps.launch import App

HOSTS: tuple[type[AppHost], ...] = (LabHost, ServerHost)
"""The most special last."""


def host_for(app: App) -> type[AppHost]:
    return next(host for host in reversed(HOSTS) if host.suits(app))
