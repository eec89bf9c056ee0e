"""The public functions return the same results as the commands."""

import subprocess
import sys
from dataclasses import fields

import pytest

import engine
import main
from engine.commands.fit import ReadKeywords
from engine.data.readers.table_reader import ReadOptions
from engine.paths import RESOURCE_DIRECTORY

TABLE = RESOURCE_DIRECTORY / "datasets" / "houses.csv"
WORKSHEET = RESOURCE_DIRECTORY / "derivations" / "slips" / "2-three-factors.txt"
CALLS = {
    "eval": (lambda: engine.evaluate_formula("inv(A)", "A := [1 2; 3 4]"), ["inv(A)", "--let", "A := [1 2; 3 4]"]),
    "grad": (lambda: engine.compute_gradient("x'x", "x", ["x := [1; 2]"]), ["x'x", "--wrt=x", "--let=x := [1; 2]"]),
    "check": (lambda: engine.check_file(str(WORKSHEET), language="zh"), ["--file", WORKSHEET, "--lang=zh"]),
    "fit": (lambda: engine.fit_file(TABLE, x="1", degree=2), [TABLE, "--x=1", "--degree=2"]),
}


@pytest.mark.parametrize("command", CALLS)
def test_result_has_json_keys_as_attributes(command, nablab):
    call, arguments = CALLS[command]
    result = call()
    exit_code, expected = nablab(command, *arguments)
    assert {key: getattr(result, key) for key in expected} == expected
    assert result.exit_code == exit_code


def test_result_is_typeset_for_notebooks():
    expected = r"$$A^{-1} = \begin{bmatrix}\text{−2} & \text{1} \\ \text{3/2} & \text{−1/2}\end{bmatrix}$$"
    assert CALLS["eval"][0]()._repr_latex_() == expected
    assert engine.check_claim("A B = B A")._repr_latex_().startswith(r"$$A B = B A \qquad \text{✗ ")
    assert engine.evaluate_formula("eye(500)")._repr_latex_().count("&") == 100


def test_fit_keywords_are_read_options():
    assert ReadKeywords.__optional_keys__ == {field.name for field in fields(ReadOptions)}


def test_picture_from_child_process_equals_that_of_command(tmp_path):
    result = engine.export_lecture("trace", tmp_path / "api.png", scene=2)
    command = [sys.executable, main.__file__, "export", "trace", "--scene=2", "-o", tmp_path / "command.png"]
    subprocess.run(command, check=True, capture_output=True)
    assert (result.format, result.scenes) == ("png", 1)
    assert (tmp_path / "api.png").read_bytes() == (tmp_path / "command.png").read_bytes()


def test_every_module_imports_as_part_of_the_installed_package(tmp_path):
    (tmp_path / "nablab").symlink_to(RESOURCE_DIRECTORY.parent, target_is_directory=True)
    program = """
import importlib, pkgutil, sys
sys.set_lazy_imports_filter(lambda *_: False)
sys.modules.update(engine=None, gui=None, PySide6=None)
import nablab.engine
for module in pkgutil.walk_packages(nablab.engine.__path__, "nablab.engine."):
    importlib.import_module(module.name)
print(nablab.engine.check_claim("tr(A B) = tr(B A)").to_json())
"""
    process = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True, text=True, check=False)
    assert "proved" in process.stdout, process.stderr
