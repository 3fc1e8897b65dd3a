"""The route that serves key frames, so that an update need not carry them and no address shows the data folder."""

from starlette.requests import Request
from starlette.responses import FileResponse, PlainTextResponse, Response
from starlette.routing import Route

from ..runs import Runtime
from ..video.models import frame_file


def frames_route(runtime: Runtime) -> Route:
    def frame(request: Request) -> Response:
        run, milliseconds = request.path_params["run"], request.path_params["milliseconds"]
        if run.isalnum() and milliseconds.isdecimal() and len(milliseconds) < 16:
            path = frame_file(runtime.folder(run), int(milliseconds) / 1000)
            if request.state.visitor.may_use(path) and path.is_file():
                return FileResponse(path)
        return PlainTextResponse("There is no such frame.", 404)

    return Route("/frames/{run}/{milliseconds}", frame)
