import subprocess
import sys

import pytest

RUN = """
import sys, pathlib
from maseval_hydra.environments.sandbox import Sandbox, build
build.user_cache_path = lambda *args, **kwargs: pathlib.Path(sys.argv[1])
print(Sandbox().run('6 * 7').value)
"""


@pytest.mark.slow
def test_processes_share_one_build_and_a_damaged_one_is_replaced(tmp_path):
    def builds(count):
        command = [sys.executable, "-c", RUN, str(tmp_path)]
        processes = [subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) for _ in range(count)]
        outputs = [process.communicate() for process in processes]
        assert [out.strip() for out, _ in outputs] == [b"42"] * count
        return sum(b"Building" in err for _, err in outputs)

    assert builds(3) == 1
    [built] = tmp_path.glob("*.cwasm")
    built.write_bytes(built.read_bytes()[:1000])
    assert builds(1) == 1
