"""The CPU back end: portable vector LLVM IR, the thread pool and the JIT."""
