"""A process that runs the user's code starts with no way out, and is handed only what its case needs.

Before the app is imported, a worker gives up its rights for good (`entering`). Landlock keeps its writes in
the case's folder. A seccomp filter stops each call that names an address, a process or a file to change,
and the worker's parent decides it (`supervisor`). Threads and children inherit both.

That only refuses. So that the app still works, Python's own calls are led to private copies (`redirection`).
"""
