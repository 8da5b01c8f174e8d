"""`navsim serve`."""

import gc
import logging
import signal
import threading

import platformdirs

from service.server.options import ServerOptions

PYTHONS_GC_THRESHOLD = 700


def serve(options: ServerOptions) -> None:
    """Serve routes and episodes over gRPC. The log goes to standard error as JSON lines."""
    from service.server.app import Server
    from service.server.monitoring import JsonLines, log, log_event

    handler = logging.StreamHandler()
    handler.setFormatter(JsonLines())
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    stopping = threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *details: stopping.set())
    folder = options.data_dir or platformdirs.user_data_dir("navsim")
    with Server(options, data_dir=folder) as server:
        log_event("listening", address=server.address, metrics=server.metrics_address, data=folder)

        def warm_up() -> None:
            log_event("warming the kernels; the first start compiles them, which takes minutes")
            server.warm_up()
            _collect_promptly()
            log_event("serving")

        # Compiling cannot be interrupted, so it must not hold up a stop.
        threading.Thread(target=warm_up, daemon=True).start()
        stopping.wait()
        log_event("draining", seconds=options.drain_s)
        server.stop(options.drain_s)
    log_event("stopped")


def _collect_promptly() -> None:
    """Other commands put off collecting garbage, but here ended episodes would pile up."""
    gc.collect()
    gc.freeze()  # what is loaded by now stays, and need not be searched again
    gc.set_threshold(PYTHONS_GC_THRESHOLD)
