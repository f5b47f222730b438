"""A client of `vsh serve`, with only the standard library.

    VSH_TOKEN=... python3 client.py [URL]
"""

import json
import os
import sys
import time
import urllib.error
import urllib.request
import uuid
from typing import Any


class Shell:
    def __init__(self, url: str, token: str) -> None:
        self.url, self.token = f"{url}/v1/shells", token
        self.url += "/" + json.loads(self.request("POST", "", b"{}"))["id"]

    def request(self, method: str, path: str, body: bytes | None = None) -> bytes:
        # Every attempt has the same key, so a run happens once however often it is sent.
        headers = {"Authorization": f"Bearer {self.token}", "Idempotency-Key": str(uuid.uuid4())}
        for attempt in range(5):
            try:
                request = urllib.request.Request(self.url + path, body, headers, method=method)
                with urllib.request.urlopen(request, timeout=120) as response:
                    return bytes(response.read())
            except urllib.error.HTTPError as error:
                problem = f"{error.code}: {error.read().decode().strip()}"
                if error.code not in (429, 503):
                    break
                time.sleep(float(error.headers.get("Retry-After", 1)))
            except OSError as error:
                problem = str(error)
                time.sleep(0.2 * 2**attempt)
        raise RuntimeError(problem)

    def run(self, script: str) -> dict[str, Any]:
        return dict(json.loads(self.request("POST", "/run", json.dumps({"script": script}).encode())))


if __name__ == "__main__":
    shell = Shell(sys.argv[1] if len(sys.argv) > 1 else "http://127.0.0.1:8080", os.environ["VSH_TOKEN"])
    shell.request("PUT", "/files/fruit.txt", b"pear\napple\npear\n")
    result = shell.run("sort -u fruit.txt | tee unique.txt")
    print(result["stdout"], result["changes"], sep="")
    shell.request("DELETE", "")
