import re
import subprocess
from pathlib import Path


def test_the_rapids_image_lets_any_user_read_conda_and_none_write_it(tmp_path):
    recipe = (Path(__file__).parents[2] / "docker" / "rapids.Dockerfile").read_text()
    [command] = re.findall(r"^RUN (find /opt/conda .*)", recipe, re.MULTILINE)
    program = tmp_path / "conda" / "bin" / "python"
    program.parent.mkdir(parents=True)
    program.touch()
    paths = [program, *program.parents[:2]]
    for path in paths:
        path.chmod(0o770)  # as the base image has them
    subprocess.run(command.replace("/opt", str(tmp_path)), shell=True, check=True)
    assert [path.stat().st_mode & 0o777 for path in paths] == [0o775] * 3
