import atexit
import os
import shutil
import tempfile

os.environ["BADCASE_HOME"] = _home = tempfile.mkdtemp(prefix="badcase-test-")
atexit.register(shutil.rmtree, _home, ignore_errors=True)

from triage.site.settings import *  # noqa: E402, F403

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
WHITENOISE_AUTOREFRESH = True  # Otherwise every test client scans the static files.
