"""`navsim serve`."""

import gc
import logging
import signal
import threading

import platformdirs

from service.grpc.server.options import ServerOptions

COLLECT_EVERY_S = 2.0


def serve(options: ServerOptions) -> None:
    """Serve routes and episodes over gRPC. The log goes to standard error as JSON lines."""
    from service.grpc.server.app import Server
    from service.grpc.server.monitoring import JsonLines, log, log_event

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
            log_event("serving")
            _collect_garbage(until=stopping)

        # Compiling cannot be interrupted, so it must not hold up a stop.
        threading.Thread(target=warm_up, daemon=True).start()
        stopping.wait()
        log_event("draining", seconds=options.drain_s)
        server.stop(options.drain_s)
    log_event("stopped")


def _collect_garbage(until: threading.Event) -> None:
    """An ended episode is a few objects with large arrays, which Python is in no hurry to free."""
    gc.collect()
    gc.freeze()  # what is loaded by now stays, and need not be searched again
    while not until.wait(COLLECT_EVERY_S):
        gc.collect()
