"""What compiled code shares: the JIT decorators and their cache, threads, heaps and geometry."""
