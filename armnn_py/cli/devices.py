"""``armnn-py devices``"""

from __future__ import annotations

import click

from armnn_py.cli import options
from armnn_py.cli.terminal import print_json, say


@click.command("devices")
@options.as_json
def command(as_json: bool) -> None:
    """List the backends and their devices, and what to do about one that does not work."""
    from armnn_py.analysis.machine import describe_backends

    backends = describe_backends()
    if as_json:
        print_json(backends)
        return
    for backend in backends:
        say(
            f"{backend['id']}: "
            + ("available" if backend["available"] else f"not available: {backend['reason']}")
        )
        for number, device in enumerate(backend["devices"]):
            say(f"  {number}: {device.pop('name')}")
            for fact, value in device.items():
                say(f"     {fact.replace('_', ' ')}: {' '.join(value) if isinstance(value, list) else value}")
