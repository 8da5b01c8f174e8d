"""Times a server's health checks until standard input ends, and prints the times as JSON.

It is a process of its own, so that it does not wait for the GIL of the clients that make the load.
"""

import json
import select
import sys
import time

import grpc
from grpc_health.v1 import health_pb2, health_pb2_grpc

PAUSE_S = 0.02

if __name__ == "__main__":
    health, waits_s = health_pb2_grpc.HealthStub(grpc.insecure_channel(sys.argv[1])), []
    health.Check(health_pb2.HealthCheckRequest())  # connects
    while not select.select([sys.stdin], [], [], PAUSE_S)[0]:
        started = time.perf_counter()
        health.Check(health_pb2.HealthCheckRequest())
        waits_s.append(time.perf_counter() - started)
    print(json.dumps(waits_s))
