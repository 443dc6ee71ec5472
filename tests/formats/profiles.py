"""Real profiles, written by libkp.so for the stand-in program, and the real kp."""
import atexit
import json
import os
import pathlib
import subprocess
import sys
import tempfile

SOURCE = pathlib.Path(__file__).resolve().parents[2]
_folder = tempfile.TemporaryDirectory(prefix="kp-formats-")
atexit.register(_folder.cleanup)
FOLDER = pathlib.Path(_folder.name)


def skip(what, package):
    print(f"This needs {what} (Debian package {package}).")
    sys.exit(77)


def kp(*arguments):
    """What a command that must succeed writes to stdout."""
    return subprocess.run([os.environ["TEST_KP"], *arguments], check=True,
                          stdout=subprocess.PIPE).stdout.decode()


def record(name, *flags, ending="finalize", **variables):
    """The path of a new profile."""
    kept = {key: value for key, value in os.environ.items()
            if key.endswith("SAN_OPTIONS") or key == "LD_LIBRARY_PATH"}
    command = [os.environ["TEST_KP"], "run", "-o", name, *flags, "--",
               os.environ["TEST_PROGRAM"], ending]
    result = subprocess.run(command, cwd=FOLDER, env={**kept, **variables}, capture_output=True)
    assert (result.returncode == 0) == (ending == "finalize"), result.stderr
    return FOLDER / f"{name}.json"


def record_job(name, endings=("finalize", "finalize", "finalize")):
    """The path of a merged profile, with a rank for each ending."""
    for rank, ending in enumerate(endings):
        record(f"{name}/%r", ending=ending, PMI_RANK=str(rank), PMI_SIZE=str(len(endings)))
    kp("merge", FOLDER / name, "-o", FOLDER / f"{name}.json")
    return FOLDER / f"{name}.json"


def record_mpi_job(name):
    """The path of a merged profile of two ranks that call MPI, of which one aborts."""
    for rank, more in enumerate(([], ["abort"])):
        subprocess.run([os.environ["TEST_SCENES"], "mpi", "100", "refine", *more], cwd=FOLDER,
                       capture_output=True, check=False,
                       env={**os.environ, "KP_OUTPUT": f"{name}/%r", "PMI_RANK": str(rank),
                            "PMI_SIZE": "2"})
    kp("merge", FOLDER / name, "-o", FOLDER / f"{name}.json")
    return FOLDER / f"{name}.json"


def record_scene(name, **options):
    """The path of the profile of a scene on the fake clock."""
    subprocess.run([os.environ["TEST_SCENES"], name], cwd=FOLDER, capture_output=True, check=True,
                   env={**os.environ, "KP_OUTPUT": name, **options})
    return FOLDER / f"{name}.json"


def parse(text):
    def refuse(word):
        raise ValueError(f"{word} is not JSON")
    return json.loads(text, parse_constant=refuse)


def load(path):
    return parse(path.read_text(encoding="utf-8"))


def total(rows, key):
    return sum(row[key] or 0 for row in rows)
