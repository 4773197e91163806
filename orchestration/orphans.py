"""Child processes that end when their parent does, even if it was killed and could not tell them."""

import os
import threading
import time


def exit_with(parent: int) -> None:
    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.1)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
