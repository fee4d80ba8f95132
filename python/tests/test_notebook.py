import re
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
from nbclient import NotebookClient

ROOT = Path(__file__).parents[2]


def test_the_example_and_an_edit_to_its_shader(tmp_path):
    shutil.copytree(ROOT / "examples/notebook", tmp_path, dirs_exist_ok=True)
    notebook = nbformat.read(tmp_path / "heat.ipynb", 4)
    notebook.cells += map(nbformat.v4.new_code_cell, [
        'import pathlib; p = pathlib.Path("diffuse.comp"); p.write_text(p.read_text().replace("vec4(mix", "vec4(7 + mix"));',
        'diffuse((1, 1), before=spare.fill(0), after=plate, rate=0); print("edited", plate.read()[0])',
        "%%vkscript\nlocal _\nerror 'no'",
    ])
    NotebookClient(notebook, allow_errors=True, resources={"metadata": {"path": tmp_path}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert [output.evalue.splitlines()[0] for output in outputs if output.output_type == "error"] == ["cell:3: no"]
    assert sum("image/png" in output.get("data", {}) for output in outputs) == 2
    printed = "".join(output.get("text", "") for output in outputs)
    assert "agrees with NumPy: True" in printed and re.search(r"heat before (\d+), after \1", printed) and "edited 7" in printed


def test_the_manual_runs_and_type_checks(tmp_path):
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for block in re.findall(r"```python\n(.*?)```", page.read_text(), re.DOTALL):
            (tmp_path / "block.py").write_text(block)
            printed = subprocess.check_output([sys.executable, "block.py"], cwd=tmp_path, text=True)
            assert printed.splitlines() == re.findall(r"#--> (.*)", block)
    (tmp_path / "typo.py").write_text('import vkscript\nvkscript.open().buffer("f32", 1, nmae="x").read()\n')
    checked = subprocess.run([sys.executable, "-m", "mypy", "--strict", "."], cwd=tmp_path, capture_output=True, text=True)
    assert '"nmae"' in checked.stdout and "Found 1 error" in checked.stdout, checked.stdout
