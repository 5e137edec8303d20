"""The operating system: files, processes, threads and HTTP."""
