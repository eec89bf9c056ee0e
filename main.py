"""Nablab's entry point: parses the arguments, then dispatches to the window or to a command."""

import argparse
import io
import json
import os
import re
import sys
from collections.abc import Callable, Sequence
from itertools import pairwise
from pathlib import Path
from typing import NoReturn

# Lazy imports keep start-up short, and are resolved only after `main` has extended `sys.path`.
lazy import engine
lazy from engine.commands import errors
lazy from engine.commands.result import Result
lazy from engine.data.file_io import ProgressCallback
lazy from engine.document.lecture import Lecture
lazy from engine.errors import FileError, NablabError, ParseError
lazy from engine.messages import Language, Message
lazy from gui.app.launch import launch_app
lazy from gui.export import images

VERSION = "0.1.0"

type _Command = Callable[..., Result | Sequence[Result]]


class _UsageError(Exception):
    def __init__(self, parser: argparse.ArgumentParser, cause: str) -> None:
        self.parser, self.cause = parser, cause


class _ArgumentParser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise _UsageError(self, message)


def main(argv: Sequence[str] | None = None) -> int:
    """Run Nablab and return its exit code."""
    # When installed, this directory is the package `nablab`, and `engine` and `gui` are not on the path.
    root_directory = str(Path(__file__).resolve().parent)
    if sys.path[:1] != [root_directory]:
        sys.path.insert(0, root_directory)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")

    arguments = list(sys.argv[1:] if argv is None else argv)
    try:
        return _dispatch(arguments)
    except KeyboardInterrupt, SystemExit:
        raise
    except BaseException as error:  # A panic in a Rust extension, such as Typst, is not an Exception.
        # The traceback references the frames that exhausted the memory, so it is released before reporting.
        cause = error.with_traceback(None)
    result = errors.describe_internal_error(cause, _find_language(arguments))
    return _print_result(result, as_json="--json" in arguments)


def _dispatch(arguments: list[str]) -> int:
    if not arguments:
        return launch_app(None, None, VERSION)
    parser, command_names = _create_command_parser()
    first_word = next((word for word in arguments if word[:1] != "-" and word not in ("en", "zh")), "")
    try:
        if first_word in command_names:
            rest = list(arguments)
            rest.remove(first_word)  # Options may precede the command.
            return _run_command(parser.parse_args([first_word, *_protect_minus_signs(first_word, rest)]))
        window_parser = _create_window_parser(parser.format_help())
        options, extra = window_parser.parse_known_args(["--help"] if arguments == ["help"] else arguments)
        if extra:  # A first word that is not a file is probably a mistyped command.
            (parser if first_word and not os.path.exists(first_word) else window_parser).parse_args(arguments)
    except SystemExit as exit_request:
        return int(exit_request.code or 0)
    except _UsageError as error:
        message = Message("usage.wrong", cause=error.cause, command=error.parser.prog)
        if "--json" not in arguments:
            error.parser.print_usage(sys.stderr)
        result = errors.describe_input_error(ParseError(message), _find_language(arguments))
        return _print_result(result, as_json="--json" in arguments)
    return launch_app(options.file, options.lang, VERSION)


def _create_window_parser(commands_help: str) -> argparse.ArgumentParser:
    parser = _ArgumentParser(
        prog="nablab",
        usage="nablab [FILE]\n       nablab COMMAND … (nablab COMMAND --help tells more)",
        description="See how matrix calculus leads to least squares. Without a command, Nablab opens its window.",
        epilog=commands_help[commands_help.index("commands:") :],
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("file", nargs="?", type=Path, metavar="FILE", help="a lecture (.nablab) or a table to open")
    parser.add_argument("--lang", choices=["en", "zh"], help="the language of the window")
    parser.add_argument("--version", action="version", version=f"Nablab {VERSION}")
    return parser


def _create_command_parser() -> tuple[argparse.ArgumentParser, list[str]]:
    """Return the parser and the command names. Each command's function takes its options as keywords."""
    parser = _ArgumentParser(prog="nablab")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")

    def add_command(name: str, run: _Command, summary: str, *, has_formula: bool = False) -> argparse.ArgumentParser:
        command = commands.add_parser(name, help=summary, description=summary)
        command.set_defaults(run=run)
        if has_formula:
            command.add_argument(
                "--let",
                action="append",
                default=[],
                metavar="DECLARATION",
                help='a value or a shape, such as "A := [1 2; 3 4]" or "X: m x n"',
            )
        command.add_argument("--json", action="store_true", help="print one JSON value")
        command.add_argument("--lang", dest="language", choices=["en", "zh"], default="en", help="the language")
        return command

    evaluate = add_command(
        "eval",
        lambda **options: engine.evaluate_formula(**options),
        "evaluate a formula, exactly where possible",
        has_formula=True,
    )
    evaluate.add_argument("formula", metavar="EXPR")

    grad = add_command(
        "grad",
        lambda **options: engine.compute_gradient(**options),
        "find a gradient in closed form, with its steps",
        has_formula=True,
    )
    grad.add_argument("formula", metavar="EXPR")
    grad.add_argument("--wrt", required=True, metavar="NAME", help="the variable, such as A or A'")

    check = add_command("check", _run_check, "check a claim, or a worksheet line by line", has_formula=True)
    subject = check.add_mutually_exclusive_group(required=True)
    subject.add_argument("claim", nargs="?", metavar="CLAIM")
    subject.add_argument("--file", type=Path, metavar="F", help="a worksheet")

    fit = add_command("fit", lambda **options: engine.fit_file(**options), "fit a table by least squares")
    fit.add_argument("path", type=Path, metavar="TABLE")
    fit.add_argument("--y", metavar="COLUMN", help="what to predict (default: the last numeric column)")
    fit.add_argument("--x", action="append", default=[], metavar="COLUMN", help="a feature (default: the others)")
    fit.add_argument("--degree", type=int, default=1, metavar="N", help="fit powers of each feature up to N")
    fit.add_argument("--no-intercept", dest="intercept", action="store_false", help="leave out the column of ones")
    fit.add_argument("--weights", metavar="COLUMN", help="weights that multiply the squared residuals")
    fit.add_argument("--sheet", metavar="NAME", help="the sheet of a workbook")
    fit.add_argument("--decimal", choices=["point", "comma"], help="the decimal mark, where 1,234 is ambiguous")
    fit.add_argument("--dates", choices=["dmy", "mdy", "ymd"], help="the order of dates, where 03/04/25 is ambiguous")
    fit.add_argument("--after-month", choices=["year", "day"], help="the meaning of 29 in Mar-29")
    fit.add_argument("--century", type=int, metavar="YEAR", help="the first of the 100 years of two-digit years")
    fit.add_argument("--encoding", metavar="NAME", help="the encoding of a text file, such as cp1252, gbk or big5")
    fit.add_argument("--header", type=int, metavar="ROW", help="the row of column names, or 0 for none")
    fit.add_argument("--summary-rows", choices=["skip", "keep"], help="rows that may be totals or other statistics")
    fit.add_argument("--comment-rows", choices=["skip", "keep"], help="rows of values that start like a comment")

    add_command("lessons", lambda language: engine.list_lessons(language=language), "list the built-in lessons")

    export = add_command(
        "export",
        lambda progress, **options: engine.export_lecture(
            **options, progress=_create_progress_printer(progress), render=_render_in_process
        ),
        "write a handout, a picture, LaTeX or a copy for students",
    )
    export.add_argument("source", metavar="LESSON|FILE", help="a lesson's id, or a lecture (.nablab)")
    export.add_argument("-o", "--output", required=True, type=Path, metavar="OUT", help=".pdf .png .svg .tex .nablab")
    export.add_argument("--scene", type=int, metavar="N", help="only this scene, counted from 1")
    export.add_argument("--panel", metavar="NAME", help="only this panel of the scene, such as projection")
    export.add_argument("--as-kept", action="store_true", help="leave hidden what the clicker would reveal")
    export.add_argument(
        "--keep-column",
        dest="keep_columns",
        action="append",
        default=[],
        metavar="COLUMN",
        help="a column that no scene shows, to keep in the copy for students",
    )
    export.add_argument("--force", action="store_true", help="replace OUT even if it is a lecture")
    export.add_argument("--progress", action="store_true", help="print percentages on standard error")

    return parser, list(commands.choices)


def _protect_minus_signs(command_name: str, arguments: list[str]) -> list[str]:
    """argparse would take the formula "-A" for an option, so its hyphen becomes a true minus sign."""
    if command_name not in ("eval", "grad", "check"):
        return arguments
    return [re.sub(r"^-(?!-|h$|$)", "−", argument) for argument in arguments]


def _find_language(arguments: list[str]) -> Language:
    """Find `--lang` without the parser, which may have rejected `arguments`."""
    return "zh" if "--lang=zh" in arguments or ("--lang", "zh") in pairwise(arguments) else "en"


def _run_command(namespace: argparse.Namespace) -> int:
    options = dict(vars(namespace))
    run, as_json = options.pop("run"), options.pop("json")
    try:
        result = run(**options)
    except NablabError as error:
        result = errors.describe_input_error(error, namespace.language, is_worksheet=bool(options.get("file")))
    return _print_result(result, as_json=as_json)


def _run_check(claim: str | None, file: Path | None, let: list[str], language: Language) -> Result:
    if file:
        return engine.check_file(file, let, language=language)
    return engine.check_claim(claim or "", let, language=language)


def _create_progress_printer(is_requested: bool) -> ProgressCallback:
    def print_progress(fraction: float) -> None:
        if is_requested or sys.stderr.isatty():
            print(f"{fraction:.0%}", end="\r" if sys.stderr.isatty() else "\n", file=sys.stderr, flush=True)

    return print_progress


def _render_in_process(
    lecture: Lecture, suffix: str | None, panel: str | None, language: Language, progress: ProgressCallback
) -> bytes:
    try:
        render_picture, render_handout = images.render_image, images.render_handout
    except ImportError as error:
        raise FileError(Message("launch.cannot-import", cause=error)) from error
    if suffix:
        return render_picture(lecture.scenes[0], panel, suffix, language)
    return render_handout(lecture, language, progress)


def _print_result(result: Result | Sequence[Result], *, as_json: bool) -> int:
    """Print `result` and return its exit code."""
    if isinstance(result, Result):
        data: object = result.to_json()
        text, exit_code = str(result), result.exit_code
    else:
        data, text, exit_code = [each.to_json() for each in result], "\n".join(map(str, result)), 0
    stream = sys.stderr if isinstance(result, errors.ErrorResult) and not as_json else sys.stdout
    try:
        print(json.dumps(data, allow_nan=False) if as_json else text, file=stream, flush=True)
    except OSError as error:
        # Python flushes the stream again at exit, and a second failure would replace the exit code.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        if not isinstance(error, BrokenPipeError):  # A reader such as `head` may close the pipe early.
            raise
    return exit_code


if __name__ == "__main__":
    sys.exit(main())
