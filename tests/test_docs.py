"""Every command and snippet of the manual runs, page by page, and the notebooks too."""

import os
import re
import subprocess
import sys
from pathlib import Path

import nbclient
import nbformat
import pytest

import udn_sim
from udn_sim.schema import reference

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r'^```(\w+)(?: title="([^"]+)")?\n(.*?)^```', re.MULTILINE | re.DOTALL)
# A page's commands share one process with its Python, since starting one for each would take longer than they do.
RUNNER = """
import shlex
from udn_sim.cli import main as _main

def _command(line):
    name, *arguments = shlex.split(line, comments=True)
    assert name == "udn-sim", line
    try:
        _main(arguments)
    except SystemExit as stop:
        assert not stop.code, line
"""


def blocks(page):
    return BLOCK.findall(page.read_text(encoding="utf-8"))


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)], ids=lambda page: page.name)
def test_a_pages_examples_run(page, tmp_path):
    program = []
    for language, title, text in blocks(page):
        if title:
            program.append(f"open({title!r}, 'w', encoding='utf-8').write({text!r})")
        elif language == "sh":
            program += [f"_command({line!r})" for line in text.replace("\\\n", " ").splitlines() if line.strip()]
        elif language == "python":
            program.append(text)
        elif language == "toml":
            name = f"example-{len(program)}.toml"
            program.append(f"open({name!r}, 'w', encoding='utf-8').write({text!r}); _command('udn-sim check {name}')")
    (tmp_path / "page.py").write_text(RUNNER + "\n".join(program), encoding="utf-8")
    environment = os.environ | {"MPLBACKEND": "agg"}
    done = subprocess.run([sys.executable, "page.py"], cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-2000:]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_links_lead_somewhere(page):
    text = BLOCK.sub("", page.read_text(encoding="utf-8"))
    for link in re.findall(r'(?:\]\(|src=")(?!http)([^)"]+)', text):
        file, _, anchor = link.partition("#")
        target = page.parent / file if file else page
        assert target.exists(), link
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings], link


def test_the_readme_links_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []


def test_the_scenario_reference_is_up_to_date():
    assert (ROOT / "docs/scenario-reference.md").read_text(encoding="utf-8") == reference.markdown()


def test_the_json_schema_accepts_what_ships_and_refuses_a_slip():
    import tomllib

    import jsonschema

    validator = jsonschema.Draft202012Validator(reference.json_schema())
    for file in ROOT.glob("scenarios/*.toml"):
        validator.validate(tomllib.loads(file.read_text(encoding="utf-8")))
    assert not validator.is_valid({"handover": {"gama_dbm": -90}})
    with pytest.raises(udn_sim.InputError):
        udn_sim.load_scenario({"handover": {"gama_dbm": -90}})


@pytest.mark.parametrize("file", sorted(ROOT.glob("notebooks/*.ipynb")), ids=lambda file: file.name)
def test_a_notebook_is_stored_clean_and_shows_pictures_and_tables(file, tmp_path):
    notebook = nbformat.read(file, as_version=4)
    assert not any(cell.get("outputs") for cell in notebook.cells)
    nbclient.NotebookClient(notebook, timeout=600, resources={"metadata": {"path": tmp_path}}).execute()
    shown = {kind for cell in notebook.cells for output in cell.get("outputs", ()) for kind in output.get("data", ())}
    assert {"image/png", "text/html"} <= shown
