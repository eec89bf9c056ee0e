import main
from engine.document.storage import load_lecture
from engine.paths import RESOURCE_DIRECTORY


def test_all_lessons_are_listed_in_order(nablab):
    paths = sorted((RESOURCE_DIRECTORY / "lessons").glob("*.nablab"))
    exit_code, summaries = nablab("lessons")
    assert exit_code == 0
    assert [f"{number:02}-{row['id']}" for number, row in enumerate(summaries, 1)] == [path.stem for path in paths]
    assert [row["scenes"] for row in summaries] == [len(load_lecture(path).scenes) for path in paths]


def test_titles_are_translated(nablab, capsys):
    titles = {language: nablab("lessons", "--lang", language)[1][0]["title"] for language in ("en", "zh")}
    assert titles["en"] != titles["zh"]
    assert main.main(["lessons", "--lang", "zh"]) == 0
    assert titles["zh"] in capsys.readouterr().out
