"""Starts a program in a job, and joins each of its debugged processes to the laptop.

It takes the place of debugpy's adapter, whose ports any user of the node could connect to.
relay.ts has the other end. This runs on any Python 3, with nothing but the standard library.
"""
import codecs
import itertools
import json
import os
import shutil
import signal
import socket
import struct
import subprocess
import sys
import tempfile
import threading
import time

# Of the attach server, in attach/job/server.sh. It goes with the job.
SERVER_FOLDER = os.environ["HPC_WORKBENCH_SESSION"]

writing = threading.Lock()
starting = threading.Lock()
leaving = threading.Event()
numbers = itertools.count(1)
connections = {}


def tell(kind, **facts):
    # A start-up file may have left a line unfinished.
    line = "\nhpc-debug " + json.dumps(dict(facts, kind=kind)) + "\n"
    if leaving.is_set():
        return
    with writing:
        sys.stdout.write(line)
        sys.stdout.flush()


def in_background(work, *arguments):
    thread = threading.Thread(target=work, args=arguments, daemon=True)
    thread.start()
    return thread


def write_once(folder, files):
    """Another session may be reading them."""
    os.makedirs(folder, exist_ok=True)
    for name, text in files.items():
        path = os.path.join(folder, name)
        if not os.path.exists(path):
            handle, draft = tempfile.mkstemp(dir=folder)
            with open(handle, "w", encoding="utf-8") as file:
                file.write(text)
            os.replace(draft, path)


def read_messages(connection):
    """Those of the Debug Adapter Protocol."""
    with connection.makefile("rb") as stream:
        length = 0
        for line in stream:
            if line.lower().startswith(b"content-length:"):
                length = int(line.split(b":")[1])
            elif not line.strip():
                yield json.loads(stream.read(length).decode("utf-8", "replace"))


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Times:
    """A line that says when a program ran, by the file system's clock. A job may be killed at any moment,
    so the line always has an end, which stays a little ahead."""

    STEP = 2

    def __init__(self, file, name):
        self.file, self.name = file.encode("utf-8"), name
        self.start = self.offset = None
        self.over = threading.Event()
        self.note(2 * self.STEP)
        self.thread = in_background(self.follow)

    def follow(self):
        while not self.over.wait(self.STEP):
            self.note(2 * self.STEP)
        self.note(0)

    def note(self, ahead):
        is_first = self.offset is None
        try:
            with open(self.file, "ab" if is_first else "r+b", buffering=0) as file:
                os.utime(file.fileno())
                # Rounded outwards, as a time in nanoseconds doesn't fit a float.
                now = os.fstat(file.fileno()).st_mtime
                self.start = self.start or now - 1e-5
                line = ("%s %.6f %.6f\n" % (self.name, self.start, now + ahead + 1e-5)).encode()
                if not is_first:
                    file.seek(self.offset)
                file.write(line)
                self.offset = file.tell() - len(line)
        except OSError:
            pass  # A full disk must not stop the debugger.

    def end(self):
        self.over.set()
        self.thread.join(5)


class Program:
    def __init__(self, order):
        self.turn = order["turn"]
        self.pids = set()
        # No one else may enter it.
        self.folder = tempfile.mkdtemp(prefix="debug.", dir=SERVER_FOLDER)
        self.listener = socket.socket(socket.AF_UNIX)
        address = os.path.join(self.folder, "socket")
        self.listener.bind(address)
        self.listener.listen(socket.SOMAXCONN)

        write_once(order["hooksFolder"], order["hooks"])
        # On a command line, all users could read the values of its variables.
        write_once(self.folder, {"script": order["script"]})
        shell = ["bash", "-eo", "pipefail"] if shutil.which("bash") else ["sh", "-e"]
        variables = {"MASTER_ADDR": "localhost", "MASTER_PORT": str(free_port())}
        variables.update(os.environ, HPC_DEBUG=json.dumps(dict(order["settings"], socket=address)))
        variables["PET_MASTER_PORT"] = variables["MASTER_PORT"]
        self.times = Times(**order["times"])
        try:
            self.start(order, shell, variables)
        except OSError:
            self.times.end()
            raise

    def start(self, order, shell, variables):
        self.process = subprocess.Popen(
            [word.encode("utf-8") for word in order["wrapper"] + shell + [self.folder + "/script"]],
            cwd=order["folder"].encode("utf-8"),
            env=variables,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,
        )
        real = os.path.realpath(order["folder"].encode("utf-8")).decode("utf-8", "replace")
        tell("started", turn=self.turn, realFolder=real)
        in_background(self.accept)
        in_background(self.wait)

    def accept(self):
        while True:
            try:
                connection, _ = self.listener.accept()
            except OSError:
                return
            peer = connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, struct.calcsize("iII"))
            pid, user, _ = struct.unpack("iII", peer)
            if user == os.getuid():
                in_background(self.serve, connection, pid)
            else:
                connection.close()

    def serve(self, connection, pid):
        number = next(numbers)
        connections[number] = connection
        self.pids.add(pid)
        try:
            for message in read_messages(connection):
                tell("message", turn=self.turn, process=number, message=message)
        except (OSError, ValueError):
            pass  # It was killed in the middle of a message.
        self.pids.discard(pid)
        connections.pop(number).close()
        tell("closed", turn=self.turn, process=number)

    def copy(self, category, stream):
        decoder = codecs.getincrementaldecoder("utf-8")("replace")
        with stream:
            for chunk in iter(lambda: stream.read1(65536), b""):
                tell("output", turn=self.turn, category=category, output=decoder.decode(chunk))

    def wait(self):
        copies = [in_background(self.copy, name, getattr(self.process, name)) for name in ("stdout", "stderr")]
        status = self.process.wait()
        self.kill()
        for copy in copies:
            copy.join(5)
        tell("exited", turn=self.turn, status=128 - status if status < 0 else status)

    def processes(self):
        """Also those that have left its session, as the workers of torchrun do."""
        mark = (self.folder + "/socket").encode()
        for pid in map(int, filter(str.isdigit, os.listdir("/proc"))):
            try:
                with open("/proc/%d/stat" % pid, "rb") as file:
                    name, _, rest = file.read().partition(b"(")[2].rpartition(b") ")
                state, _, _, session = rest.split()[:4]
                with open("/proc/%d/environ" % pid, "rb") as file:
                    is_ours = int(session) == self.process.pid or pid in self.pids or mark in file.read()
            except (OSError, ValueError):
                continue
            if is_ours and state != b"Z":
                yield pid, name

    def kill(self):
        """Waits for their end, so that the next start finds the GPU's memory free."""
        deadline = time.monotonic() + 10
        while time.monotonic() < deadline:
            left = list(self.processes())
            if not left:
                break
            for pid, name in left:
                try:
                    # srun needs a moment to end its tasks on other nodes.
                    os.kill(pid, signal.SIGTERM if name == b"srun" else signal.SIGKILL)
                except OSError:
                    pass
            time.sleep(0.02)
        self.times.end()
        try:
            self.listener.shutdown(socket.SHUT_RDWR)
        except OSError:
            pass
        self.listener.close()
        shutil.rmtree(self.folder, ignore_errors=True)


class Relay:
    def __init__(self):
        self.program = None
        self.heard = threading.Event()

    def obey(self, order):
        if order["kind"] == "message":
            body = json.dumps(order["message"]).encode()
            try:
                connections[order["process"]].sendall(b"Content-Length: %d\r\n\r\n" % len(body) + body)
            except (KeyError, OSError):
                pass  # Its end is on the way to the laptop.
        elif order["kind"] in ("start", "kill"):
            with starting:
                self.kill()
                try:
                    self.program = Program(order) if order["kind"] == "start" else None
                except OSError as error:
                    tell("failed", turn=order["turn"], reason=str(error))

    def kill(self):
        program, self.program = self.program, None
        if program:
            program.kill()

    def listen(self):
        try:
            for line in sys.stdin:
                self.heard.set()
                self.obey(json.loads(line))
        finally:
            leaving.set()
            self.heard.set()

    def run(self, patience, ends_job):
        """Until the laptop hangs up, or has been silent for `patience` seconds."""
        in_background(self.listen)
        tell("ready")
        while not leaving.is_set() and self.heard.wait(patience):
            self.heard.clear()
        leaving.set()
        with starting:
            self.kill()
            if ends_job:
                with open(os.path.join(SERVER_FOLDER, "end"), "w") as request:
                    request.write("\n")
            # A thread may be stuck in a write to a laptop that has gone.
            os._exit(0)


Relay().run(*json.loads(input()))
