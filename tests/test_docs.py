"""The manual's examples run, its links resolve, and its lists match the code."""

import doctest
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import engine
import main
from engine.document.lecture import Lecture, Scene, SceneState
from engine.document.storage import load_lecture, save_lecture
from engine.paths import RESOURCE_DIRECTORY

ROOT = Path(main.__file__).parent
DOCS = ROOT / "docs"
PAGES = {path.name: path for path in (ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(DOCS.glob("*.md")))}
PAGE_TEXTS = {name: path.read_text(encoding="utf-8") for name, path in PAGES.items()}
FENCE = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
SAMPLE_ARGUMENTS = {
    "eval": [["1 + 1"]],
    "grad": [["norm(x)", "--wrt", "x", "--let", "x := [0; 0]"]],
    "check": [["A = A"], ["--file", "resources/derivations/2-two-by-two.txt"]],
    "fit": [["resources/datasets/three-points.csv"]],
    "lessons": [[]],
    "export": [["trace", "-o", "trace.tex"]],
}


def find_code_blocks(page, *kinds):
    return [body for kind, body in FENCE.findall(PAGE_TEXTS[page]) if kind in kinds]


def get_section(page, heading):
    return PAGE_TEXTS[page].split(f"\n## {heading}\n")[1].split("\n## ")[0]


def find_links(page):
    matches = re.findall(r'\]\(([^)\s]+)\)|src="([^"]+)"', FENCE.sub("", PAGE_TEXTS[page]))
    return [link or picture for link, picture in matches]


def collect_command_examples():
    """Yield each command with its documented output, or None. Synopses, which have brackets, are skipped."""
    for page in PAGES:
        for body in find_code_blocks(page, "", "sh"):
            for line in re.findall(r"^nablab .*", body, re.MULTILINE):
                if "[--" not in line:
                    yield pytest.param(line, None, id=f"{page}: {line}")
        for body in find_code_blocks(page, "console"):
            for example in re.split(r"^\$ ", body, flags=re.MULTILINE)[1:]:
                line, expected_output = example.split("\n", 1)
                yield pytest.param(line, expected_output, id=f"{page}: {line}")


def find_claims(heading):
    return re.findall(r"`([^`]+ = [^`]+)`", get_section("mathematics.md", heading))


@pytest.fixture
def working_directory(tmp_path, monkeypatch):
    """A working directory with the files that the examples refer to."""
    for subdirectory in ("datasets", "derivations"):
        shutil.copytree(RESOURCE_DIRECTORY / subdirectory, tmp_path / "resources" / subdirectory)
    save_lecture(Lecture(scenes=(Scene(stage=SceneState(workspace="least-squares")),) * 7), tmp_path / "week2.nablab")
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.parametrize(("line", "expected_output"), list(collect_command_examples()))
def test_command_example_gives_documented_result(line, expected_output, working_directory, capsys):
    arguments = shlex.split(line, comments=True)[1:]
    if arguments[0] == "export":  # It changes the process-wide theme.
        process = subprocess.run([sys.executable, ROOT / "main.py", *arguments], capture_output=True, timeout=120)
        exit_code, output = process.returncode, process.stderr.decode()
        assert (working_directory / arguments[arguments.index("-o") + 1]).is_file(), output
    else:
        exit_code, output = main.main(arguments), "".join(capsys.readouterr())
    assert exit_code == (1 if "# fails" in line else 2 if "# refused" in line else 0), output
    if expected_output:
        assert re.fullmatch(".*".join(map(re.escape, expected_output.split("…"))), output, re.DOTALL), output


@pytest.mark.parametrize("page", ["mathematics.md", "notation.md", "checking.md"])
def test_documented_worksheet_holds(page, nablab, tmp_path):
    (worksheet_text,) = (
        body for body in find_code_blocks(page, "", "worksheet") if re.search(r"^\w: m x [np]", body, re.MULTILINE)
    )
    (tmp_path / "sheet.txt").write_text(worksheet_text, encoding="utf-8")
    assert nablab("check", "--file", tmp_path / "sheet.txt")[0] == 0


def test_documented_identities_hold_and_false_claims_fail(nablab):
    assert [nablab("check", claim)[0] for claim in find_claims("Identities")] == [0] * 13
    assert [nablab("check", claim)[0] for claim in find_claims("Tempting and false")] == [1] * 8


def test_python_examples_give_documented_output(working_directory, monkeypatch):
    monkeypatch.setitem(sys.modules, "nablab.engine", engine)
    source = "\n".join(find_code_blocks("python-api.md", "pycon"))
    examples = doctest.DocTestParser().get_doctest(source, {}, "python-api.md", None, 0)
    result = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(examples)
    assert (result.failed, result.attempted) == (0, source.count(">>>"))
    assert [name for name in engine.__all__ if name not in PAGE_TEXTS["python-api.md"]] == []


def test_sample_lecture_loads(tmp_path):
    (tmp_path / "sample.nablab").write_text(find_code_blocks("file-format.md", "json")[0], encoding="utf-8")
    assert load_lecture(tmp_path / "sample.nablab").title.en == "Three points"


@pytest.mark.parametrize("command", main._create_command_parser()[1])
def test_command_options_and_keys_are_documented(command, working_directory, nablab, capsys):
    description = get_section("command-line.md", command)
    main.main([command, "--help"])
    options = set(re.findall(r"--[\w-]+", capsys.readouterr().out))
    assert options <= set(re.findall(r"--[\w-]+", PAGE_TEXTS["command-line.md"].split("\n## ")[0] + description))

    results = [nablab(command, *arguments)[1] for arguments in SAMPLE_ARGUMENTS[command]]
    keys = {key for result in results for key in (result[0] if isinstance(result, list) else result)}
    first_cells = re.findall(r"^\|([^|]+)", description.split("| Key |")[1], re.MULTILINE)
    assert keys == set(re.findall(r"`(\w+)`", "".join(first_cells)))


@pytest.mark.parametrize("page", PAGES)
def test_links_resolve(page):
    for link in find_links(page):
        if "://" in link:
            continue
        name, _, anchor = link.partition("#")
        target = PAGES[page].parent / name if name else PAGES[page]
        assert target.exists(), link
        if anchor:
            headings = re.findall(r"^#+ (.+)", FENCE.sub("", target.read_text(encoding="utf-8")), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings], link


def test_mentioned_source_paths_exist():
    """Paths with capital letters are placeholders, and are skipped."""
    mentioned_paths = re.findall(r"`((?:engine|gui|resources|tests|docs)/[a-z\d_./-]*)`", "".join(PAGE_TEXTS.values()))
    assert mentioned_paths
    assert [path for path in mentioned_paths if not (ROOT / path).exists()] == []


def test_architecture_lists_every_package():
    packages = [
        path.parent for package_root in ("engine", "gui") for path in (ROOT / package_root).glob("*/__init__.py")
    ]
    mentioned_paths = set(re.findall(r"`([\w/]+)/`", PAGE_TEXTS["architecture.md"]))
    assert {package.relative_to(ROOT).as_posix() for package in packages} <= mentioned_paths


def test_readme_lists_every_page():
    assert {Path(link).name for link in find_links("README.md")} >= PAGES.keys() - {"README.md"}


def test_readme_has_ci_command_and_system_libraries():
    (command,) = (body.strip() for body in find_code_blocks("README.md", "sh") if "pytest" in body)
    assert f"\n{command} || exit\n" in (ROOT / ".ci" / "run").read_text()
    (apt_command,) = (body for body in find_code_blocks("README.md", "sh") if "apt install" in body)
    assert re.findall(r"lib\S+", apt_command) == (RESOURCE_DIRECTORY / "system-libraries.txt").read_text().split()[1::2]


def test_changelog_has_current_version():
    assert f"\n## {main.VERSION}\n" in PAGE_TEXTS["CHANGELOG.md"]


def test_pictures_are_within_size_limit():
    pictures = [path for path in (DOCS / "pictures").iterdir() if path.suffix in (".png", ".gif")]
    assert 0 < sum(path.stat().st_size for path in pictures) < 1_500_000
