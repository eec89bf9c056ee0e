import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import main
from engine.commands.errors import ErrorResult

ROOT = Path(main.__file__).parent


def run_python(*arguments, **environment):
    base_environment = {
        name: value for name, value in os.environ.items() if "DISPLAY" not in name and name != "QT_QPA_PLATFORM"
    }
    return subprocess.run(
        [sys.executable, *arguments],
        env=base_environment | environment,
        cwd=ROOT,
        capture_output=True,
        text=True,
        timeout=60,
    )


def test_version_and_help(capsys):
    assert main.main(["--version"]) == 0
    assert capsys.readouterr().out == f"Nablab {main.VERSION}\n"
    assert main.main(["--help"]) == 0
    assert {"eval", "grad", "check", "fit"} <= set(capsys.readouterr().out.split())


def test_formula_may_start_with_minus_sign(nablab):
    assert nablab("eval", "-3/2")[1]["exact"] == [["-3/2"]]


@pytest.mark.parametrize(
    ("arguments", "expected_fragment"),
    [
        (["eval"], "EXPR"),
        (["grad", "tr(A)"], "--wrt"),
        (["check", "A = A", "--file", "sheet.txt"], "--file"),
        (["fit", "table.csv", "--degree", "two"], "two"),
        (["lessons", "--colour"], "--colour"),
        (["lessons", "--lang", "fr"], "fr"),
        (["export", "trace"], "--output"),
        (["evaluate", "1 + 1"], "evaluate"),
    ],
)
def test_usage_error_is_json_error(nablab, arguments, expected_fragment):
    exit_code, result = nablab(*arguments)
    assert (exit_code, result["error"]["kind"]) == (2, "syntax")
    assert expected_fragment in result["error"]["message"]


@pytest.mark.parametrize("option", [["--lang", "zh"], ["--lang=zh"]])
def test_usage_error_is_localized(nablab, option):
    assert "参数" in nablab("eval", *option)[1]["error"]["message"]


def test_usage_is_printed_to_stderr_without_json(capsys):
    assert main.main(["grad", "tr(A)"]) == 2
    stdout, stderr = capsys.readouterr()
    assert not stdout
    assert stderr.startswith("usage: nablab grad")
    assert "required: --wrt" in stderr


@pytest.mark.skipif(sys.platform == "win32", reason="Windows reports a closed pipe in another way")
def test_closed_pipe_keeps_exit_code_and_prints_no_traceback():
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb") as pipe:
        process = subprocess.run([sys.executable, main.__file__, "eval", "1"], stdout=pipe, stderr=subprocess.PIPE)
    assert (process.returncode, process.stderr) == (0, b"")


def test_command_does_not_import_qt():
    script = "import sys, main; main.main(['eval', '1+1']); sys.exit(any('PySide6' in name for name in sys.modules))"
    assert run_python("-c", script).returncode == 0


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
def test_missing_display_is_reported():
    result = run_python("main.py", QT_QPA_PLATFORM="xcb")
    assert result.returncode == 2
    assert "no display" in result.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="the advice is for Debian's packages")
def test_missing_library_is_reported_with_apt_command(tmp_path):
    (tmp_path / "libEGL.so.1").write_text("shadows the real library")
    result = run_python("main.py", LD_LIBRARY_PATH=str(tmp_path), QT_QPA_PLATFORM="offscreen")
    assert result.returncode == 2
    assert "sudo apt install libegl1" in result.stderr


def test_options_may_precede_command_and_help_opens_no_window(capsys):
    assert main.main(["--json", "--lang", "zh", "eval", "-1+3"]) == 0
    assert json.loads(capsys.readouterr().out)["value"] == [[2]]
    assert main.main(["help"]) == 0
    assert "commands:" in capsys.readouterr().out


class ExtensionPanic(BaseException):
    """Like PyO3's PanicException, it does not derive from Exception."""


def inject_error(monkeypatch, error):
    def raise_error(*arguments, **options):
        raise error

    monkeypatch.setattr("engine.check_claim", raise_error)


@pytest.mark.parametrize("error", [MemoryError(), KeyError("n"), RecursionError("two\nlines"), ExtensionPanic("x")])
def test_internal_error_exits_with_4_and_one_line(nablab, monkeypatch, capsys, error):
    inject_error(monkeypatch, error)
    assert main.main(["check", "A = A"]) == 4
    stdout, stderr = capsys.readouterr()
    assert not stdout
    assert stderr.count("\n") == 1 and type(error).__name__ in stderr

    exit_code, result = nablab("check", "A = A", "--lang", "zh")
    assert (exit_code, result["error"]["kind"]) == (4, "internal")
    assert "内" in result["error"]["message"]


def test_unserializable_result_is_internal_error(nablab, monkeypatch):
    result = ErrorResult(error={"value": float("nan")}, display_text="")
    monkeypatch.setattr("engine.check_claim", lambda *arguments, **options: result)
    assert nablab("check", "A = A")[0] == 4


def test_keyboard_interrupt_is_not_internal_error(monkeypatch):
    inject_error(monkeypatch, KeyboardInterrupt())
    with pytest.raises(KeyboardInterrupt):
        main.main(["check", "A = A"])
