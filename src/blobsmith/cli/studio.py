"""The command that opens the web editor."""

from contextlib import ExitStack, suppress
from pathlib import Path
from threading import Thread
from typing import Annotated
from urllib.parse import urlencode

from typer import Argument, Option

from blobsmith.cli.console import say
from blobsmith.cli.groups import Flags, Given, with_groups
from blobsmith.cli.options import Models
from blobsmith.edits.declaration import options_of
from blobsmith.edits.options import Weights


@with_groups
def studio(
    models: Models,
    weights: Annotated[Given, Flags(options_of(Weights))],
    photo: Annotated[
        Path | None, Argument(metavar="[PHOTO]", help="A photo, or a project's .ora file.")
    ] = None,
    port: Annotated[int, Option(min=0, max=65535, metavar="N", help="0 takes a free one.")] = 8765,
    projects: Annotated[Path | None, Option(metavar="DIR", help="Where work is kept.")] = None,
    browser: Annotated[bool, Option(help="Open the page in your browser.")] = True,
) -> None:
    """Edit photos in your browser: click a thing, drag it, and see the result."""
    import webbrowser

    from blobsmith.edits.blobctrl import BlobCtrl
    from blobsmith.filling import warm_up
    from blobsmith.models import store
    from blobsmith.studio import access, server, workspace
    from blobsmith.studio.library import Library

    shared = store.Models(**vars(models)).for_long_work()
    blobctrl = BlobCtrl(**weights, device=models.device)
    with server.listen(port) as listener, ExitStack() as cleanup:
        folder = projects or server.default_folder()
        library = Library(folder, workspace.Runtime(shared, blobctrl))
        token = access.find_token(folder)
        query = ({"project": library.add_file(photo).id} if photo else {}) | {"token": token}
        address = "http://{}:{}/?{}".format(*listener.getsockname(), urlencode(query))
        say(f"The studio is at {address}")
        say(f"That address is your key to it. Work is kept in {folder}. Ctrl+C stops the studio.")
        if browser:  # In a thread, because some browsers return only when they are closed.
            page = cleanup.enter_context(access.forwarding_page(folder, address))
            Thread(target=webbrowser.open, args=(page,), daemon=True).start()
        Thread(target=warm_up, daemon=True).start()  # While the user chooses a photo.
        with suppress(KeyboardInterrupt):
            server.make_server(library, token).run([listener])
