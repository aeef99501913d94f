import socket
import subprocess
import sys

from tests.support.ports import BLOCK, free_port


def test_no_port_is_given_to_another_process_or_to_a_server_that_asks_for_any():
    ours = {free_port() for _ in range(BLOCK)}
    script = f"from tests.support.ports import free_port; print(*(free_port() for _ in range({BLOCK})))"
    theirs = {int(port) for port in subprocess.check_output([sys.executable, "-c", script]).split()}
    assert len(ours) > BLOCK / 2
    assert not ours & theirs
    for _ in range(200):
        with socket.create_server(("127.0.0.1", 0)) as server:
            assert server.getsockname()[1] > max(ours)


def test_a_port_that_is_in_use_is_passed_over():
    with socket.create_server(("127.0.0.1", free_port())) as server:
        assert server.getsockname()[1] not in {free_port() for _ in range(BLOCK)}
