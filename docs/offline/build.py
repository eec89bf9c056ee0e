"""Builds the offline folder, `dist/Nablab`, for the system that it runs on. docs/offline.md describes it."""

import argparse
import ast
import shutil
import subprocess
import sys
import sysconfig
from importlib import metadata
from pathlib import Path
from tempfile import TemporaryDirectory

import PyInstaller.__main__

SCRIPT_DIRECTORY = Path(__file__).resolve().parent
ROOT = SCRIPT_DIRECTORY.parents[1]
# Optional dependencies of the libraries, which Nablab does not need.
EXCLUDED_MODULES = """
    matplotlib scipy sympy mpmath jax jaxlib sklearn numba PIL h5py cupy OpenGL pyarrow openpyxl IPython jinja2 lxml
    pytest hypothesis mypy pygments rich setuptools pkg_resources tkinter yaml psutil readline threadpoolctl sqlite3
    PySide6.QtNetwork PySide6.QtQml PySide6.QtQuick pyqtgraph.examples pyqtgraph.opengl
"""
_LICENCE_KEYWORDS = ("license", "licence", "copying", "notice", "cyclonedx")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--into", type=Path, default=ROOT / "dist", help="parent of the output directory Nablab")
    output_directory = parser.parse_args().into.resolve()
    with TemporaryDirectory() as work_directory:
        run_pyinstaller(output_directory, Path(work_directory))
        sources = find_bundled_sources(Path(work_directory, "Nablab"))
    bundle_directory = output_directory / "Nablab"
    replace_symlinks(bundle_directory)
    write_licences(bundle_directory / "licences", sources)
    shutil.copy(SCRIPT_DIRECTORY / "README.txt", bundle_directory)
    size_bytes = sum(path.stat().st_size for path in bundle_directory.rglob("*") if path.is_file())
    print(f"Built {bundle_directory} ({size_bytes / 1e6:.0f} MB)")


def list_project_modules() -> list[str]:
    """List every module, since commands and workspaces are imported by name."""
    paths = (path.relative_to(ROOT) for package in ("engine", "gui") for path in (ROOT / package).rglob("*.py"))
    return sorted(".".join(path.with_suffix("").parts).removesuffix(".__init__") for path in paths)


def run_pyinstaller(output_directory: Path, work_directory: Path) -> None:
    PyInstaller.__main__.run(
        [
            str(ROOT / "main.py"),
            *("--name=Nablab", "--onedir", "--noconfirm", "--noupx", "--log-level=WARN"),
            *(
                f"--distpath={output_directory}",
                f"--workpath={work_directory}",
                f"--specpath={work_directory}",
                f"--paths={ROOT}",
            ),
            f"--additional-hooks-dir={SCRIPT_DIRECTORY}",
            f"--add-data={ROOT / 'resources'}:resources",
            "--collect-submodules=flint",  # its compiled modules import each other
            *["--hide-console=hide-early"] * (sys.platform == "win32"),
            *(f"--hidden-import={module}" for module in list_project_modules()),
            *(f"--exclude-module={module}" for module in EXCLUDED_MODULES.split()),
        ]
    )


def find_bundled_sources(work_directory: Path) -> set[Path]:
    """Return the source path of each bundled file, from PyInstaller's tables of contents."""
    tables = (
        ast.literal_eval((work_directory / f"{name}-00.toc").read_text(encoding="utf-8")) for name in ("PYZ", "COLLECT")
    )
    return {Path(source).resolve() for table in tables for _, source, kind in table[-1] if kind != "SYMLINK"}


def replace_symlinks(directory: Path) -> None:
    """A USB stick is usually FAT or exFAT, which has no symbolic links. macOS frameworks cannot do without them."""
    for link in [path for path in directory.rglob("*") if path.is_symlink() and sys.platform == "linux"]:
        target = link.resolve()
        link.unlink()
        # A link with its target's name duplicates a wheel's library, which dependents find through their RPATH.
        if link.name != target.name:
            shutil.copy2(target, link)


def write_licences(directory: Path, sources: set[Path]) -> None:
    index = []

    def copy_licences(name: str, licence_name: str, files: list[Path]) -> None:
        for number, file in enumerate(files, 1):
            (directory / name).mkdir(parents=True, exist_ok=True)
            name_exists = (directory / name / file.name).exists()
            shutil.copyfile(file, directory / name / (f"{number}-{file.name}" if name_exists else file.name))
        index.append(f"{name}: {licence_name}")

    for package in metadata.distributions():
        files = [Path(str(package.locate_file(file))).resolve() for file in package.files or ()]
        if package.name.lower() != "nablab" and (package.name == "pyinstaller" or not sources.isdisjoint(files)):
            licence_files = [file for file in files if file.is_file() and _is_licence(file)]
            copy_licences(f"{package.name}-{package.version}", _get_licence_name(package), licence_files)
    python_licences = (Path(base, "LICENSE.txt") for base in (sysconfig.get_path("stdlib"), sys.base_prefix))
    copy_licences(
        f"Python-{sysconfig.get_python_version()}", "PSF-2.0", [path for path in python_licences if path.is_file()]
    )
    copy_licences("fonts", "see each file", sorted((ROOT / "resources" / "fonts").glob("LICENSE*")))
    copy_licences(
        "texts",
        "licences that some wheels name and do not include; see NOTICE.txt",
        sorted((SCRIPT_DIRECTORY / "texts").iterdir()),
    )
    for name in find_debian_packages(sources):
        notice = Path("/usr/share/doc", name, "copyright")
        copy_licences(f"system/{name}", "see its copyright file", [notice] * notice.is_file())
    if Path("/usr/share/common-licenses").is_dir():
        shutil.copytree("/usr/share/common-licenses", directory / "system" / "common-licenses")
    (directory / "INDEX.txt").write_text("\n".join(sorted(index, key=str.lower)) + "\n", encoding="utf-8")


def find_debian_packages(sources: set[Path]) -> list[str]:
    """Return the packages that own the bundled system libraries."""
    patterns = [f"*/{path.name}" for path in sources if path.is_relative_to("/usr/lib") and ".so" in path.name]
    if not (patterns and shutil.which("dpkg-query")):
        return []
    output = subprocess.run(["dpkg-query", "--search", *patterns], capture_output=True, text=True).stdout
    return sorted({line.partition(":")[0] for line in output.splitlines() if not line.startswith("diversion")})


def _is_licence(file: Path) -> bool:
    return file.suffix not in (".py", ".pyc") and any(keyword in file.name.lower() for keyword in _LICENCE_KEYWORDS)


def _get_licence_name(package: metadata.Distribution) -> str:
    package_metadata = package.metadata
    classifiers = [
        line.rpartition(":: ")[2] for line in package_metadata.get_all("Classifier", []) if line.startswith("License")
    ]
    licence_text = (
        package_metadata.get("License-Expression")
        or ", ".join(classifiers)
        or package_metadata.get("License")
        or "see its files"
    )
    return licence_text.splitlines()[0]


if __name__ == "__main__":
    main()
