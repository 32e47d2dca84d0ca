"""The page's addresses. A form is answered with the address of a new draft."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import UploadFile
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, HTMLResponse, JSONResponse, RedirectResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from evenhand.app.desk import Desk
from evenhand.app.drafts import Draft, as_posted, with_groups_made, with_moved
from evenhand.app.examples import EXAMPLES
from evenhand.app.guard import REPORT_POLICY, too_large
from evenhand.app.screens import Screens, busy_work, open_question
from evenhand.app.tasks import FORMATS, OPTIONS_FILE
from evenhand.core import InputError

# Work that ends this soon is waited for, and shows no progress.
_BRIEF_SECONDS = 0.3
_MAX_FIELDS = 20_000


def application(desk: Desk, root: str, max_upload: int) -> Starlette:
    site = _Site(desk, root, max_upload)
    routes = [
        Route("/", site.start),
        Route("/upload", site.upload, methods=["POST"]),
        Route("/example", site.example, methods=["POST"]),
        Route("/audit/{draft}/", site.show),
        Route("/audit/{draft}/", site.change, methods=["POST"]),
        Route("/audit/{draft}/upload", site.upload, methods=["POST"]),
        Route("/audit/{draft}/options", site.load, methods=["POST"]),
        Route("/audit/{draft}/progress", site.progress),
        Route("/audit/{draft}/download/{what}", site.download),
        Route("/report/{draft}", site.report),
        Mount("/static", StaticFiles(directory=Path(__file__).with_name("static"))),
    ]
    handlers: dict[Any, Any] = {404: site.not_found, ClientDisconnect: lambda *_: Response(status_code=400)}
    return Starlette(routes=[Mount(root, routes=routes)], exception_handlers=handlers)


class _Site:
    def __init__(self, desk: Desk, root: str, max_upload: int) -> None:
        self._desk, self._root, self._max_upload = desk, root, max_upload
        self._screens = Screens(root, max_upload)

    def start(self, request: Request) -> Response:
        return HTMLResponse(self._screens.start())

    def not_found(self, request: Request, error: Exception) -> Response:
        return HTMLResponse(self._screens.start("There is nothing at that address. Choose a file to begin."), 404)

    def show(self, request: Request) -> Response:
        return HTMLResponse(self._screens.audit(self._desk, request.path_params["draft"], self._draft(request)))

    def progress(self, request: Request) -> Response:
        work = busy_work(self._draft(request))
        return JSONResponse({"busy": work is not None, "share": work.share if work else 1})

    async def upload(self, request: Request) -> Response:
        before = self._draft(request) if "draft" in request.path_params else None
        return await self._with_file(request, before, lambda path: self._desk.opened(path, before))

    async def load(self, request: Request) -> Response:
        draft = self._draft(request)
        return await self._with_file(request, draft, lambda path: self._desk.loaded(draft, path))

    async def example(self, request: Request) -> Response:
        async with request.form(max_files=0) as form:
            if (example := EXAMPLES.get(str(form.get("example")))) is None:
                raise HTTPException(404)
        return await run_in_threadpool(lambda: self._go_to(self._desk.example(example)))

    async def change(self, request: Request) -> Response:
        draft = self._draft(request)
        async with request.form(max_files=0, max_fields=_MAX_FIELDS) as form:
            posted = [(name, str(text)) for name, text in form.multi_items()]
        return await run_in_threadpool(lambda: self._go_to(self._changed(draft, posted)))

    def report(self, request: Request) -> Response:
        path = self._results(self._draft(request)) / "report.html"
        return FileResponse(path, headers={"Content-Security-Policy": REPORT_POLICY})

    def download(self, request: Request) -> Response:
        draft, what = self._draft(request), request.path_params["what"]
        if what == "data" and draft.is_example:
            return FileResponse(draft.path, filename=draft.path.name)
        if what == "toml":
            return FileResponse(self._results(draft) / OPTIONS_FILE, filename=self._screens.options_name(draft))
        if what not in FORMATS:
            raise HTTPException(404)
        return FileResponse(self._results(draft) / f"report.{what}", filename=f"{draft.path.stem}-audit.{what}")

    def _changed(self, before: Draft, posted: list[tuple[str, str]]) -> Draft:
        said = dict(posted)
        choices = [(name, text) for name, text in posted if name not in ("_action", "_is_read")]
        draft = as_posted(before, self._desk.form(before, "_is_read" in said), choices)
        action = said.get("_action", "").split(" ", 2)
        question = open_question(before)
        is_answer = len(action) == 2 and action[0] == "answer" and action[1].isdecimal()
        if is_answer and question and int(action[1]) < len(question.choices):
            draft = self._desk.answered(draft, question, int(action[1]))
            action = ["run"] if before.reading.value else []
        draft = self._desk.reread(before, draft, insist=action == ["read"])
        match action:
            case ["run"]:
                return self._desk.started(draft)
            case ["join"]:
                return with_groups_made(draft)
            case ["up" | "down" as way, name, text]:
                return with_moved(draft, name, text, -1 if way == "up" else 1)
            case ["cancel"] if work := busy_work(draft):
                work.cancel()
        return draft

    async def _with_file(self, request: Request, before: Draft | None, use: Callable[[Path], Draft]) -> Response:
        async with request.form(max_files=1, max_fields=0) as form:
            try:
                if not isinstance(file := form.get("file"), UploadFile) or not file.filename:
                    raise InputError("Choose a file first.")
                if (file.size or 0) > self._max_upload:
                    raise InputError(too_large(self._max_upload))
                path = await run_in_threadpool(self._desk.store, file.filename, file.file)
                draft = await run_in_threadpool(use, path)
            except InputError as error:
                if before is None:
                    return HTMLResponse(self._screens.start(str(error)), 400)
                draft = replace(before, refusal=str(error))
        return await run_in_threadpool(self._go_to, draft)

    def _go_to(self, draft: Draft) -> Response:
        if work := busy_work(draft):
            work.wait(_BRIEF_SECONDS)
        return RedirectResponse(f"{self._root}/audit/{self._desk.keep(draft)}/", 303)

    def _draft(self, request: Request) -> Draft:
        if (draft := self._desk.drafts.get(request.path_params["draft"])) is None:
            raise HTTPException(404)
        return replace(draft, refusal="") if request.method == "POST" else draft

    def _results(self, draft: Draft) -> Path:
        if draft.attempt is None or draft.attempt.work.value is None:
            raise HTTPException(404)
        return draft.attempt.folder
