"""A server to test, and the steps that a person takes on its page."""

import json
import os
import shlex
import subprocess
import sys
from contextlib import contextmanager
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit


class Server:
    def __init__(self, process, scratch):
        self.process, self.scratch = process, scratch
        self.address = process.stdout.readline().strip()
        self.port, self.root = urlsplit(self.address).port, urlsplit(self.address).path

    def ask(self, path, body=None, headers=None, method=None):
        """The answer, with its ``text``. A path with no leading slash follows the secret."""
        connection = HTTPConnection("127.0.0.1", self.port, timeout=60)
        path = path if path.startswith("/") else self.root + path
        connection.request(method or ("GET" if body is None else "POST"), path, body, headers or {})
        answer = connection.getresponse()
        answer.text = answer.read().decode()
        connection.close()
        return answer

    def upload(self, name, content, to="upload"):
        part = f'--edge\r\nContent-Disposition: form-data; name="file"; filename="{name}"\r\n\r\n'
        body = part.encode() + content + b"\r\n--edge--\r\n"
        return self.ask(to, body, {"Content-Type": "multipart/form-data; boundary=edge"})

    def children(self):
        threads = Path(f"/proc/{self.process.pid}/task").glob("*/children")
        return [int(number) for thread in threads for number in thread.read_text().split()]


@contextmanager
def started_server(scratch, *options):
    """Its temporary files go under ``scratch``."""
    command = [sys.executable, "-m", "evenhand", "app", "--no-browser", "--port", "0", *options]
    environment = os.environ | {"TMPDIR": str(scratch)}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as process:
        try:
            yield Server(process, scratch)
        finally:
            process.terminate()


class Analyst:
    """Every control is found by the name that a screen reader gives it."""

    def __init__(self, page, address, run):
        self.page, self._run = page, run
        #: Errors in scripts, breaches of the content policy, dialogs, and requests to anywhere else.
        self.complaints = []
        page.on("pageerror", lambda error: self.complaints.append(str(error)))
        page.on("console", lambda message: message.type == "error" and self.complaints.append(message.text))
        page.on("dialog", lambda dialog: self.complaints.append(dialog.message))
        page.on("request", lambda request: request.url.startswith(address) or self.complaints.append(request.url))
        page.goto(address)

    def wait(self):
        self.page.locator("main:not([aria-busy]):not(:has(#busy))").wait_for()

    def field(self, label):
        return self.page.get_by_label(label, exact=True).and_(self.page.locator("input, select, textarea"))

    def give(self, path, label="Choose a file"):
        with self.page.expect_navigation():
            self.field(label).set_input_files(path)
        self.wait()

    def pick(self, label, value):
        self.field(label).select_option(value)
        self.wait()

    def tick(self, *labels, to=True):
        for label in labels:
            self.field(label).click()
            self.wait()
            assert to is None or self.field(label).is_checked() == to

    def type(self, label, text):
        self.field(label).fill(text)
        self.field(label).press("Enter")
        self.wait()

    def press(self, name):
        self.page.get_by_role("button", name=name).click()
        self.wait()

    def unfold(self, summary):
        self.page.locator("summary", has_text=summary).click()

    def audit(self):
        self.page.click("#run")
        self.wait()

    def beside(self, label):
        """What a screen reader says of the field after its name."""
        ids = self.field(label).get_attribute("aria-describedby").split()
        return " ".join(text for each in ids for text in self.page.locator(f"#{each}").all_inner_texts())

    @property
    def report(self):
        return self.page.frame_locator("#report").locator("main").inner_text()

    def download(self, name):
        with self.page.expect_download() as coming:
            self.page.get_by_role("link", name=name, exact=True).click()
        coming.value.save_as(coming.value.suggested_filename)
        return Path(coming.value.suggested_filename)

    def figures(self):
        """The page's JSON, once both commands that it shows have been seen to give the same."""
        figures = json.loads(self.download("JSON").read_text())
        record = figures.pop("provenance")
        self.unfold("Repeat this audit")
        self.download("Download the options file")
        for shown in ("#command", "#with-options"):
            program, *words = shlex.split(self.page.inner_text(shown))
            assert (program, words[-2:]) == ("evenhand", ["--report", "report.html"])
            done = self._run(shlex.join([*words[:-1], "again.json"]))
            assert done.code in (0, 1, 3), done.err
            again = json.loads(Path("again.json").read_text())
            assert again.pop("provenance") | {"created": ""} == record | {"created": ""}
            assert again == figures
        return figures


def counts(figures, attribute=0):
    return {
        " / ".join(group["key"]): (group["selected"], group["n"])
        for group in figures["attributes"][attribute]["groups"]
    }


def write_people(name, header, rows):
    """``rows`` gives each line the number of people who have it."""
    Path(name).write_text("\n".join([header, *(line for line, n in rows.items() for _ in range(n))]) + "\n", "utf-8")
    return name
