"""The web server: the page, and the calls that it makes."""

import json
import mimetypes
import re
import socket
from collections.abc import Awaitable, Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any, Literal

import uvicorn
from fastapi import Body, FastAPI, HTTPException, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles
from starlette.background import BackgroundTask

from dualjit.errors import DualjitError, InputError
from dualjit.io.folder import locked
from dualjit.viewer import downloads, views
from dualjit.viewer.edits import Edit
from dualjit.viewer.pictures import Pictures, open_pictures
from dualjit.viewer.project import SESSION, Project
from dualjit.viewer.session import Session

LOOPBACK = "127.0.0.1"
_OUR_HOST = re.compile(r"(127\.0\.0\.1|localhost)(:\d+)?")  # any port, for a tunnel
_HEADERS = {
    "Cache-Control": "no-store",  # tomorrow this address may show another video
    "Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


@contextmanager
def open_viewer(location: str, output: Path | None = None) -> Iterator[FastAPI]:
    """The application for one source or result. Only one viewer at a time can hold a folder."""
    project = Project(location, output)
    with (
        project.source,
        locked(project.folder / SESSION.parent),
        closing(Session(project)) as session,
        closing(open_pictures(project.source, project.frames)) as pictures,
    ):
        app = FastAPI(openapi_url=None)
        app.state.session = session
        app.middleware("http")(_guard)
        for kind in (DualjitError, OSError, RequestValidationError):
            app.exception_handler(kind)(_explain)
        _add_reading(app, session, pictures)
        _add_actions(app, session)
        mimetypes.add_type("text/javascript", ".js")  # Windows may have it down as plain text
        app.mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True))
        yield app


def listen(port: int) -> socket.socket:
    """A socket on loopback. Port 0 is any free one."""
    try:
        return socket.create_server((LOOPBACK, port))
    except OSError as error:
        raise InputError(f"cannot use port {port}: {error.strerror}. Change --port") from None


def server_for(app: FastAPI) -> uvicorn.Server:
    return uvicorn.Server(uvicorn.Config(app, log_level="warning", lifespan="off", ws="none"))


async def _guard(request: Request, answer: Callable[[Request], Awaitable[Response]]) -> Response:
    """Keep out other sites, which the user's browser would let talk to this machine."""
    host, headers = request.headers.get("host", ""), request.headers
    is_page = request.scope["path"] == "/"  # a link to it may be anywhere
    if (
        not _OUR_HOST.fullmatch(host)
        or headers.get("origin", f"http://{host}") != f"http://{host}"
        or not (is_page or headers.get("sec-fetch-site", "none") in ("none", "same-origin"))
    ):
        return _json({"detail": "The viewer only answers its own page on this machine."}, 403)
    response = await answer(request)
    response.headers.update(_HEADERS)
    return response


def _explain(_: Request, error: Exception) -> Response:
    if isinstance(error, RequestValidationError):
        problem = error.errors()[0]
        return _json({"detail": f"Bad {problem['loc'][-1]}: {problem['msg']}."}, 400)
    return _json({"detail": str(error)}, 400)


def _json(content: Any, status: int = 200) -> Response:
    # In ASCII, as a file name may not be valid Unicode.
    return Response(json.dumps(content), status, media_type="application/json")


def _add_reading(app: FastAPI, session: Session, pictures: Pictures) -> None:
    def known(frame: int) -> int:
        if frame not in session.project.frames:
            raise HTTPException(404, f"There is no frame {frame + 1}.")
        return frame

    @app.get("/api/overview")
    def overview(since: int | None = None) -> Response:
        with session.lock:
            return _json(None if since == session.revision else views.overview(session))

    @app.get("/api/pictures/{frame}")
    def picture(frame: int) -> Response:
        return Response(pictures.jpeg(known(frame)), media_type="image/jpeg")

    @app.get("/api/frames/{frame}")
    def targets(frame: int) -> Response:
        with session.lock:
            return _json(views.frame_view(session, known(frame)))


def _add_actions(app: FastAPI, session: Session) -> None:
    @app.post("/api/edit")
    def edit(edit: Edit) -> Response:
        target, notice = session.edit(edit)
        return _json({"id": target, "notice": notice})

    @app.post("/api/options")
    def options(detect: Annotated[bool, Body()], backward: Annotated[bool, Body()]) -> None:
        session.set_options(detect, backward)

    @app.post("/api/export/{format}")
    def export(format: str) -> Response:
        with ExitStack() as stack:
            scratch = Path(stack.enter_context(TemporaryDirectory()))
            path, notices = downloads.prepare(session, format, scratch)
            headers = {"X-Export": json.dumps({"name": path.name, "notices": notices})}
            return FileResponse(
                path, 200, headers, background=BackgroundTask(stack.pop_all().close)
            )

    @app.post("/api/{command}")
    def command(command: Literal["track", "stop", "undo", "redo", "load_first_boxes"]) -> None:
        getattr(session, command)()
