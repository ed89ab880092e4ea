"""Makes a job import and open its own folder's files where a path leads to the project's.

An editable install has such a path, and a program may put one together as it runs.

Putting the own folder on the path instead would hide installed modules that share a name with one
of the project's files.
"""
import io
import os
import sys

# This file is in .hpc-workbench/python of a folder under hpc-runs. A container may have none of the job's variables.
HERE = os.path.dirname(os.path.abspath(__file__))
OWN = os.path.dirname(os.path.dirname(HERE))
PROJECT = OWN.rsplit("/hpc-runs/", 1)[0] or "/"


def twin_of(path):
    """Its place in the own folder, or None unless it is the project's. It must exist."""
    # A container may mount the project's folder at another path.
    real = folder = os.path.realpath(path)
    while not os.path.samefile(folder, PROJECT):
        if folder == os.path.dirname(folder):
            return None
        folder = os.path.dirname(folder)
    way = os.path.relpath(real, folder)
    return None if way.split(os.sep)[0] == "hpc-runs" else os.path.normpath(os.path.join(OWN, way))


def in_own_folder(path):
    twin = twin_of(path)
    is_copy = twin and os.path.exists(twin) and not os.path.samefile(twin, path)
    return twin if is_copy else path


TWIN_FOLDERS = {}
WRITTEN_FOLDERS = set()
WARNED = set()
REAL_OPEN = io.open


def is_borrowed(path):
    """Whether it is in an input that we chose to link. job/watch.sh lists those."""
    try:
        with REAL_OPEN(os.path.join(HERE, os.pardir, "borrowed"), "rb") as file:
            links = os.fsdecode(file.read()).split("\0")[:-1]
    except OSError:
        return False
    return any(("./" + path + "/").startswith(link + "/") for link in links)


def tell_of_write(file):
    """In the log, and in the list that job/watch.sh keeps."""
    folder, name = os.path.split(os.path.realpath(file))
    twin = twin_of(folder)
    if not twin or folder.endswith(".egg-info"):
        return
    path = os.path.relpath(os.path.join(twin, name), OWN)
    is_linked = os.path.realpath(os.path.join(twin, name)) == os.path.join(folder, name)
    if is_linked and not is_borrowed(path) or path in WARNED or len(WARNED) >= 5:
        return
    WARNED.add(path)
    sys.stderr.write("HPC Workbench: this job has a folder of its own, but writes %s, which other jobs share.\n" % file)
    job = os.environ.get("SLURM_ARRAY_JOB_ID") or os.environ.get("SLURM_JOB_ID")
    if job:
        kept = os.path.join(PROJECT, "hpc-runs", ".noticed-%d" % os.stat(OWN).st_uid)
        os.makedirs(kept, exist_ok=True)
        with REAL_OPEN(os.path.join(kept, job), "ab") as notices:
            notices.write(b"wrote " + os.fsencode(path) + b"\0")


OPENED = set()


def note_write(file):
    """For the check of a stage's data, which takes names that differ only in their numbers for one."""
    path = os.path.abspath(os.fsdecode(file))
    like = "".join(letter for letter in path if not letter.isdigit())
    if like in OPENED or len(OPENED) >= 10000:
        return
    OPENED.add(like)
    is_run = os.path.exists(os.path.join(HERE, os.pardir, "run.sh"))
    if not is_run or os.path.realpath(path).startswith(os.path.realpath(OWN) + "/"):
        return
    for top in (OWN, os.path.realpath(OWN), PROJECT, os.path.realpath(PROJECT)):
        if path.startswith(top + "/"):
            path = "." + path[len(top):]
    launch = OWN.rsplit("/hpc-points/", 1)[0]
    with REAL_OPEN(os.path.join(launch, ".hpc-workbench", "opened"), "ab") as opened:
        opened.write(os.fsencode(path) + b"\0")


def own_file(file, mode):
    """A data set has millions of files in few folders, so each folder is looked at once."""
    folder, name = os.path.split(os.path.abspath(os.fsdecode(file)))
    if folder not in TWIN_FOLDERS:
        twin = twin_of(folder)
        is_linked = twin and os.path.exists(twin) and os.path.samefile(twin, folder)
        TWIN_FOLDERS[folder] = None if is_linked else twin
    twin = TWIN_FOLDERS[folder] and os.path.join(TWIN_FOLDERS[folder], name)
    if twin and os.path.isfile(twin):
        return twin
    is_write = set(mode) & set("wax") and not name.endswith(".lock")
    if is_write and (folder not in WRITTEN_FOLDERS or os.path.islink(file)):
        WRITTEN_FOLDERS.add(folder)
        tell_of_write(os.fsdecode(file))
    return file


class Open:
    """Unlike a function, and like the built-in one, it doesn't become a method of a class that keeps it."""

    def __init__(self, real):
        self.__wrapped__ = real
        self.__name__ = self.__qualname__ = "open"
        self.__module__ = "io"

    def __reduce__(self):
        return "open"

    def __call__(self, file, mode="r", *rest, **options):
        try:
            file = own_file(file, mode)
            if set(mode) & set("wax"):
                note_write(file)
        except (OSError, TypeError, ValueError):
            pass  # It is a descriptor, or the real one has its own words for it.
        return self.__wrapped__(file, mode, *rest, **options)


def run_own_script():
    """Python reads its main script past open()."""
    words = getattr(sys, "orig_argv", [])
    at = len(words) - len(sys.argv)
    if at > 0 and words[at] == sys.argv[0] and os.path.isfile(words[at]):
        script = in_own_folder(words[at])
        if script != words[at]:
            os.execv(sys.executable, [sys.executable] + words[1:at] + [script] + words[at + 1:])


class Redirect:
    """For installs that add a finder, and for folders that a program adds to the path itself."""

    @classmethod
    def find_spec(cls, name, path=None, target=None):
        if path is not None:
            return None
        for finder in sys.meta_path[sys.meta_path.index(cls) + 1:]:
            spec = hasattr(finder, "find_spec") and finder.find_spec(name, path, target)
            if spec:
                return cls.moved(spec)
        return None

    @staticmethod
    def moved(spec):
        if spec.has_location and os.path.exists(spec.origin):
            origin = in_own_folder(spec.origin)
            return spec if origin == spec.origin else spec_from_file_location(spec.name, origin)
        folders = list(spec.submodule_search_locations or [])
        twins = [in_own_folder(one) if os.path.exists(one) else one for one in folders]
        if twins != folders:
            spec.submodule_search_locations = twins
        return spec


def give_way(name):
    """Imports the module that one of our hooks hides. The hooks only get this file imported."""
    hook = sys.modules.pop(name)
    try:
        __import__(name)
    except ImportError:
        if name != "sitecustomize":
            raise
        sys.modules[name] = hook


sys.path[:] = [
    in_own_folder(one) if os.path.exists(one) else one
    for one in sys.path
    if os.path.abspath(one) != HERE
]
if sys.version_info >= (3, 4):
    import builtins
    from importlib.util import spec_from_file_location

    run_own_script()
    sys.meta_path.insert(0, Redirect)
    builtins.open = io.open = Open(REAL_OPEN)
