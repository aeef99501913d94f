"""Writes this release's folder of fixtures: `python -m tests.releases.write`.

Run it as the last step of a release. A folder whose release is out is never written again.
"""

import os
import tempfile
from contextlib import chdir

from triage.jobs.startup import load

if __name__ == "__main__":
    # Elsewhere than in the checkout, whose commit a run would record.
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        for name in [name for name in os.environ if name.startswith("BADCASE_")]:
            del os.environ[name]
        os.environ |= {"BADCASE_HOME": scratch, "BADCASE_URL": "http://testserver"}
        load("tests.releases.fixtures").write_release()
